tilewright_component(TilewrightNativePasses PCH tilewright-native-pch
  ExpandMath.cpp
  KernelToLLVM.cpp
  MergeSubBlocks.cpp
  SplitFunctions.cpp)
