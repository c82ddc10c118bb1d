tilewright_component(TilewrightArmSMEToLLVM PCH tilewright-native-pch
  ConvertArmSMEToLLVM.cpp
  ConvertRunnerCalls.cpp
  ConvertVectorToLLVM.cpp
  TilePlan.cpp)
