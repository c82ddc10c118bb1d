tilewright_component(TilewrightSlicing
  AscTileModels.cpp
  Axis.cpp
  HIVMModels.cpp
  SlicingInterface.cpp
  Tiles.cpp
  UpstreamModels.cpp)
