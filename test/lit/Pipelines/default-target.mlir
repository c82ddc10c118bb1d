// With no target, the pipeline is the one that a launch runs for the default chip.
// RUN: tilewright-opt %s -tilewright-ascend -o %t.default
// RUN: tilewright-opt %s -tilewright-ascend=target=ascend910b -o %t.named
// RUN: diff %t.default %t.named
// RUN: FileCheck %s < %t.default

// CHECK-LABEL: func @kernel
// CHECK-NOT: printf
func.func @kernel(%n: i32) attributes {ascendc.aicore, ascendc.global} {
  asctile.print ["n = ", "\n"], %n : i32
  return
}
