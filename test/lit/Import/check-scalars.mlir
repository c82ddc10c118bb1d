// RUN: tilewright-opt %s -asctile-check-scalars | FileCheck %s

// CHECK-LABEL: func @divisions
// CHECK: %[[OK:.*]] = arith.cmpi ne, %arg1
// CHECK-NEXT: asctile.assert %[[OK]], "division by zero"
// CHECK-NEXT: arith.divsi
// CHECK-NOT: asctile.assert
// EXAMPLE: -asctile-check-scalars
func.func @divisions(%a: i32, %b: i32) {
  %quotient = arith.divsi %a, %b : i32
  %rest = arith.remsi %a, %b : i32
  %blocks = ascendc.get_block_num : i32
  %share = arith.divsi %a, %blocks : i32
  return
}

// CHECK-LABEL: func @steps
// CHECK: asctile.assert {{.*}}, "a loop's step must be positive"
// CHECK-NEXT: scf.for
// CHECK-NOT: asctile.assert
func.func @steps(%start: i32, %end: i32, %step: i32) {
  scf.for %i = %start to %end step %step : i32 {
  }
  %one = arith.constant 1 : i32
  %positive = arith.maxsi %step, %one : i32
  scf.for %i = %start to %end step %positive : i32 {
  }
  return
}
