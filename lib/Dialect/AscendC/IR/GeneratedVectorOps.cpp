// Generated op code is slow to compile, so it has a file that rarely changes.

#include "tilewright/Dialect/AscendC/IR/VectorOps.h"

#define GET_OP_CLASSES
#include "tilewright/Dialect/AscendC/IR/VectorOps.cpp.inc"

void tilewright::ascendc::AscendCDialect::addVectorOps() {
  addOperations<
#define GET_OP_LIST
#include "tilewright/Dialect/AscendC/IR/VectorOps.cpp.inc"
      >();
}
