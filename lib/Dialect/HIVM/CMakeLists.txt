tilewright_tablegen(HIVMOps.td
  HIVMDialect.h.inc "-gen-dialect-decls -dialect=hivm"
  HIVMDialect.cpp.inc "-gen-dialect-defs -dialect=hivm"
  HIVMEnums.h.inc "-gen-enum-decls"
  HIVMEnums.cpp.inc "-gen-enum-defs"
  HIVMAttrs.h.inc "-gen-attrdef-decls -attrdefs-dialect=hivm"
  HIVMAttrs.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=hivm"
  HIVMOps.h.inc "-gen-op-decls"
  HIVMOps.cpp.inc "-gen-op-defs")
tilewright_tablegen(HACC.td
  HACCDialect.h.inc "-gen-dialect-decls -dialect=hacc"
  HACCDialect.cpp.inc "-gen-dialect-defs -dialect=hacc"
  HACCAttrs.h.inc "-gen-attrdef-decls -attrdefs-dialect=hacc"
  HACCAttrs.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=hacc")
