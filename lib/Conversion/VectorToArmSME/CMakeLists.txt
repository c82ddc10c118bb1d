tilewright_component(TilewrightVectorToArmSME PCH tilewright-native-pch
  VectorToArmSME.cpp)
