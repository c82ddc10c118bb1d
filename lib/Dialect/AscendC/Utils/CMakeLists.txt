tilewright_component(TilewrightAscendCUtils
  Bounds.cpp
  CallBuilder.cpp
  Index.cpp
  Instructions.cpp)
