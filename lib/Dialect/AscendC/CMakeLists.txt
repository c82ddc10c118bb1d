tilewright_tablegen(AscendCEnums.td
  AscendCEnums.h.inc "-gen-enum-decls"
  AscendCEnums.cpp.inc "-gen-enum-defs")
tilewright_tablegen(AscendCInterfaces.td
  AscendCOpInterfaces.h.inc "-gen-op-interface-decls"
  AscendCOpInterfaces.cpp.inc "-gen-op-interface-defs"
  AscendCAttrInterfaces.h.inc "-gen-attr-interface-decls"
  AscendCAttrInterfaces.cpp.inc "-gen-attr-interface-defs")
tilewright_tablegen(AscendCBase.td
  AscendCDialect.h.inc "-gen-dialect-decls -dialect=ascendc"
  AscendCDialect.cpp.inc "-gen-dialect-defs -dialect=ascendc"
  AscendCAttrs.h.inc "-gen-attrdef-decls -attrdefs-dialect=ascendc"
  AscendCAttrs.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=ascendc"
  AscendCTypes.h.inc "-gen-typedef-decls -typedefs-dialect=ascendc"
  AscendCTypes.cpp.inc "-gen-typedef-defs -typedefs-dialect=ascendc")
tilewright_tablegen(CoreOps.td
  CoreOps.h.inc "-gen-op-decls"
  CoreOps.cpp.inc "-gen-op-defs")
tilewright_tablegen(VectorOps.td
  VectorOps.h.inc "-gen-op-decls"
  VectorOps.cpp.inc "-gen-op-defs")
tilewright_tablegen(CubeOps.td
  CubeOps.h.inc "-gen-op-decls"
  CubeOps.cpp.inc "-gen-op-defs")
tilewright_tablegen(SortOps.td
  SortOps.h.inc "-gen-op-decls"
  SortOps.cpp.inc "-gen-op-defs")
