tilewright_tablegen(Memory.td
  Memory.h.inc "-gen-enum-decls"
  Memory.cpp.inc "-gen-enum-defs")
