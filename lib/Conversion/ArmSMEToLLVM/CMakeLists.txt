tilewright_component(TilewrightArmSMEToLLVM PCH tilewright-native-pch
  ConvertArmSMEToLLVM.cpp
  ConvertVectorToLLVM.cpp
  TilePlan.cpp)
