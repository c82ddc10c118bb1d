tilewright_component(TilewrightArmSME PCH tilewright-native-pch
  IR/ArmSME.cpp
  Transforms/AllocateTiles.cpp
  Transforms/EnableArmStreaming.cpp
  Transforms/TileLiveness.cpp
  Utils/Builders.cpp)
