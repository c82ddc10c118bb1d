// Generated op code is slow to compile, so it has a file that rarely changes.

#include "Dialect/AscendC/CubeOps.h"

#define GET_OP_CLASSES
#include "Dialect/AscendC/CubeOps.cpp.inc"

void tilewright::ascendc::AscendCDialect::addCubeOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/AscendC/CubeOps.cpp.inc"
      >();
}
