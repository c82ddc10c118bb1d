// Generated op code is slow to compile, so it has a file that rarely changes.

#include "tilewright/Dialect/AscendC/IR/CubeOps.h"

#define GET_OP_CLASSES
#include "tilewright/Dialect/AscendC/IR/CubeOps.cpp.inc"

void tilewright::ascendc::AscendCDialect::addCubeOps() {
  addOperations<
#define GET_OP_LIST
#include "tilewright/Dialect/AscendC/IR/CubeOps.cpp.inc"
      >();
}
