tilewright_component(TilewrightAscTileToVector PCH tilewright-native-pch
  ControlFlow.cpp
  DotProducts.cpp
  Emitter.cpp
  Fusion.cpp
  Int.cpp
  KernelLowering.cpp
  Numbers.cpp
  Prefetch.cpp
  Products.cpp
  Reductions.cpp
  RegisterProduct.cpp
  Runtime.cpp
  ScratchPlan.cpp
  Shapes.cpp
  Streaming.cpp
  Tiles.cpp
  Transfers.cpp
  ZAProduct.cpp)
target_link_libraries(TilewrightAscTileToVector PRIVATE tilewright-native-headers)
