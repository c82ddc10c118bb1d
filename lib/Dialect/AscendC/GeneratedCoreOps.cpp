// Generated op code is slow to compile, so it has a file that rarely changes.

#include "Dialect/AscendC/AscendC.h"

#define GET_OP_CLASSES
#include "Dialect/AscendC/CoreOps.cpp.inc"

void tilewright::ascendc::AscendCDialect::addCoreOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/AscendC/CoreOps.cpp.inc"
      >();
}
