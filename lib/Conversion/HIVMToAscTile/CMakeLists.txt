tilewright_component(TilewrightHIVMToAscTile
  HIVMToAscTile.cpp
  Products.cpp
  Views.cpp)
