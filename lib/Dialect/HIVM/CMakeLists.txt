tilewright_component(TilewrightHIVM
  IR/HACCDialect.cpp
  IR/HIVMDialect.cpp
  IR/HIVMOps.cpp
  Transforms/LiftBuffers.cpp)
