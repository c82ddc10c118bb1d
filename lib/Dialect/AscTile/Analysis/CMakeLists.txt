tilewright_component(TilewrightAscTileAnalysis
  Dependence.cpp
  GlobalOverlap.cpp
  IndexModel.cpp
  Polynomial.cpp)
