tilewright_tablegen(Enums.td
  Enums.h.inc "-gen-enum-decls"
  Enums.cpp.inc "-gen-enum-defs")
tilewright_tablegen(AscTile.td
  Dialect.h.inc "-gen-dialect-decls -dialect=asctile"
  Dialect.cpp.inc "-gen-dialect-defs -dialect=asctile"
  Attributes.h.inc "-gen-attrdef-decls -attrdefs-dialect=asctile"
  Attributes.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=asctile"
  Ops.h.inc "-gen-op-decls"
  Ops.cpp.inc "-gen-op-defs")
tilewright_tablegen(Interfaces.td
  Interfaces.h.inc "-gen-op-interface-decls"
  Interfaces.cpp.inc "-gen-op-interface-defs")
tilewright_tablegen(WaitOps.td
  WaitOps.h.inc "-gen-op-decls"
  WaitOps.cpp.inc "-gen-op-defs")
tilewright_tablegen(PatchOps.td
  PatchOps.h.inc "-gen-op-decls"
  PatchOps.cpp.inc "-gen-op-defs")
tilewright_tablegen(OrderOps.td
  OrderOps.h.inc "-gen-op-decls"
  OrderOps.cpp.inc "-gen-op-defs")
tilewright_tablegen(ElementOps.td
  ElementOps.h.inc "-gen-op-decls"
  ElementOps.cpp.inc "-gen-op-defs")
tilewright_tablegen(WordOps.td
  WordOps.h.inc "-gen-op-decls"
  WordOps.cpp.inc "-gen-op-defs")
