tilewright_component(TilewrightAscendCDialect
  AscendCDialect.cpp
  CoreOps.cpp
  GeneratedCoreOps.cpp
  GeneratedVectorOps.cpp
  VectorOps.cpp)
