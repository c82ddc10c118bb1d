tilewright_component(TilewrightAscendCDialect
  AscendCDialect.cpp
  CoreOps.cpp
  CubeOps.cpp
  GeneratedCoreOps.cpp
  GeneratedCubeOps.cpp
  GeneratedVectorOps.cpp
  VectorOps.cpp)
