// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -asctile-expand-strides -canonicalize | FileCheck %s

!p = memref<*xf32, 22>
!g = tensor<?x?xf32, #asctile.global>
!t = tensor<8x48xf32, #asctile.local<auto>>

// CHECK-LABEL: func @transposed
// CHECK-SAME: %[[M:[^:]*]]: i32, %[[N:[^:]*]]: i32, %[[PITCH:[^:]*]]: i64, %[[I:[^:]*]]: i32, %[[J:[^:]*]]: i32
// CHECK: %[[VIEW:.*]] = asctile.tensor %arg0(%[[N]], %[[M]]) strides(%[[PITCH]] : i64)
// CHECK: asctile.load %[[VIEW]][%[[J]], %[[I]]] : {{.*}} tensor<48x8xf32
// CHECK: asctile.transpose
// EXAMPLE: -asctile-expand-strides -canonicalize
func.func @transposed(%p: !p, %m: i32, %n: i32, %pitch: i64, %i: i32, %j: i32) -> !t {
  %one = arith.constant 1 : i32
  %g = asctile.tensor %p(%m, %n) strides(%one, %pitch : i64) : !p, !g
  %t = asctile.load %g[%i, %j] : !g, !t
  return %t : !t
}

// Rows -3, -1, 1, ... are rows -2, -1, 0, ... of the odd ones. Columns are close
// enough to load them all.
// CHECK-LABEL: func @steps
// CHECK-DAG: %[[START:.*]] = arith.constant 100 : i64
// CHECK-DAG: %[[PITCH:.*]] = arith.constant 200 : i64
// CHECK-DAG: %[[ROW:.*]] = arith.constant -2 : i64
// CHECK: %[[VIEW:.*]] = asctile.tensor %arg0() offset(%[[START]] : i64) strides(%[[PITCH]] : i64) : {{.*}} tensor<4x100xf32
// CHECK: asctile.load %[[VIEW]][%[[ROW]] : i64, %arg1] : {{.*}} tensor<8x96xf32
// CHECK: asctile.slice %{{.*}} [0, 0] [1, 2]
func.func @steps(%p: !p, %j: i32) -> !t {
  %i = arith.constant -3 : i32
  %g = asctile.tensor %p() : !p, tensor<9x100xf32, #asctile.global>
  %t = asctile.load %g[%i, %j] {asctile.steps = array<i64: 2, 2>} : tensor<9x100xf32, #asctile.global>, !t
  return %t : !t
}

// CHECK-LABEL: func @in_place
// CHECK: asctile.load {{.*}} tensor<8x48x1xf32
// CHECK-NOT: asctile.slice
// CHECK: asctile.store {{.*}} tensor<8x48x1xf32
func.func @in_place(%p: !p, %m: i32, %i: i32, %j: i32) {
  %g = asctile.tensor %p(%m, %m) : !p, !g
  %t = asctile.load %g[%i, %i] {asctile.steps = array<i64: 1, 2>} : !g, !t
  asctile.store %t, %g[%i, %j] {asctile.steps = array<i64: 1, 2>} : !t, !g
  return
}

// CHECK-LABEL: func @plain
// CHECK-NEXT: asctile.tensor %arg0(%arg1, %arg1) strides(%arg1) :
// CHECK-NEXT: asctile.load %{{.*}}[%arg1, %arg1] :
// CHECK-NEXT: return
func.func @plain(%p: !p, %m: i32) -> !t {
  %one = arith.constant 1 : i32
  %g = asctile.tensor %p(%m, %m) strides(%m, %one) : !p, !g
  %t = asctile.load %g[%m, %m] {asctile.steps = array<i64: 1, 1>} : !g, !t
  return %t : !t
}

// -----

!g = tensor<?xf32, #asctile.global>

func.func @chosen(%p: memref<*xf32, 22>, %other: !g, %n: i32, %c: i1) -> f32 {
  %g = asctile.tensor %p(%n) strides(%n) : memref<*xf32, 22>, !g
  // expected-error @+1 {{cannot be carried by a loop or chosen by a branch}}
  %either = arith.select %c, %g, %other : !g
  %x = asctile.get_value %either[%n] : !g
  return %x : f32
}

// -----

!g = tensor<?xf32, #asctile.global>
!t = tensor<8xf32, #asctile.local<UB>>

func.func @backwards(%g: !g, %t: !t, %n: i32) {
  // expected-error @+1 {{a step from 1 to 2147483647 for each axis}}
  asctile.store %t, %g[%n] {asctile.steps = array<i64: -1>} : !t, !g
  return
}
