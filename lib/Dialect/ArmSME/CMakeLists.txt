tilewright_tablegen(ArmSME.td
  ArmSMEDialect.h.inc "-gen-dialect-decls -dialect=arm_sme"
  ArmSMEDialect.cpp.inc "-gen-dialect-defs -dialect=arm_sme"
  ArmSMEOps.h.inc "-gen-op-decls"
  ArmSMEOps.cpp.inc "-gen-op-defs")
