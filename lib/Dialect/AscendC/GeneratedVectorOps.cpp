// Generated op code is slow to compile, so it has a file that rarely changes.

#include "Dialect/AscendC/VectorOps.h"

#define GET_OP_CLASSES
#include "Dialect/AscendC/VectorOps.cpp.inc"

void tilewright::ascendc::AscendCDialect::addVectorOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/AscendC/VectorOps.cpp.inc"
      >();
}
