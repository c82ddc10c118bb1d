tilewright_component(TilewrightVectorToArmSME PCH tilewright-native-pch
  Masks.cpp
  SplitIntoTiles.cpp
  UpstreamSpellings.cpp
  VectorToArmSME.cpp)
