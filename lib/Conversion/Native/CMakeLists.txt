tilewright_component(TilewrightNativePasses PCH tilewright-native-pch
  ExpandMath.cpp
  KernelToLLVM.cpp
  MergeSubBlocks.cpp
  SplitFunctions.cpp
  Undefined/CheckUndefined.cpp
  Undefined/Doubts.cpp
  Undefined/Flow.cpp
  Undefined/KeepOnlyChecks.cpp
  Undefined/KeptShadows.cpp
  Undefined/Lanes.cpp
  Undefined/ShadowBuilder.cpp)
