tilewright_tablegen(SlicingInterface.td
  SlicingInterface.h.inc "-gen-op-interface-decls"
  SlicingInterface.cpp.inc "-gen-op-interface-defs")
