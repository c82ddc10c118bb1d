// RUN: tilewright-opt %s -tilewright-select-chip | FileCheck %s --check-prefix=C220
// RUN: tilewright-opt %s -tilewright-select-chip=target=ascend950 | FileCheck %s --check-prefix=C310
// RUN: not tilewright-opt %s -tilewright-select-chip=target=cpu 2>&1 | FileCheck %s --check-prefix=CPU

// With no target, a module for another chip is not quietly changed.
// RUN: not tilewright-opt %s -tilewright-select-chip=target=ascend950 -tilewright-select-chip 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OTHER

// C220: module attributes {asc.compilation_arch = "c220"}
// C310: module attributes {asc.compilation_arch = "c310"}
// CPU: error: 'cpu' is not an Ascend chip
// OTHER: error: the module is for ascend950; give the pipeline the option target=ascend950

// EXAMPLE: -tilewright-select-chip=target=ascend950
module {
  func.func @kernel() {
    return
  }
}
