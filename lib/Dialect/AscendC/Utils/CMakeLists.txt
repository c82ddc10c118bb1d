tilewright_component(TilewrightAscendCUtils PCH tilewright-dialects-pch
  Bounds.cpp
  CallBuilder.cpp
  Index.cpp
  Instructions.cpp)
