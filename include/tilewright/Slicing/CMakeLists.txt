tilewright_tablegen(SlicingInterface.td
  SlicingInterface.h.inc "-gen-op-interface-decls"
  SlicingInterface.cpp.inc "-gen-op-interface-defs")
tilewright_tablegen(Passes.td
  Passes.h.inc "-gen-pass-decls -name Slicing")
