// RUN: tilewright-opt %s --convert-asctile-to-vector --canonicalize | FileCheck %s

!p = memref<*xf32, 22>
!g = tensor<64xf32, #asctile.global>
!t = tensor<64xf32, #asctile.local<UB>>

// One loop reads the array in place, computes in registers and stores.
// CHECK-LABEL: @chain
// CHECK-NOT: memref.view
// CHECK: scf.for
// CHECK-NEXT: vector.load %arg0
// CHECK-NEXT: math.exp
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: vector.store %{{.*}}, %arg1
// CHECK-NOT: scf.for
// EXAMPLE: -convert-asctile-to-vector -canonicalize
func.func @chain(%x: !p {asctile.noalias}, %y: !p {asctile.noalias}) {
  %c0 = arith.constant 0 : i32
  %xs = asctile.tensor %x() : !p, !g
  %ys = asctile.tensor %y() : !p, !g
  %t = asctile.load %xs[%c0] : !g, !t
  %e = math.exp %t : !t
  %r = arith.mulf %e, %t : !t
  asctile.store %r, %ys[%c0] : !t, !g
  return
}

// Where the arrays may overlap, the tile is copied first.
// CHECK-LABEL: @aliased
// CHECK: %[[COPY:.*]] = memref.view {{.*}} to memref<64xf32>
// CHECK: vector.store %{{.*}}, %[[COPY]]
// CHECK: vector.load %[[COPY]]
// CHECK-NEXT: vector.store %{{.*}}, %arg1
func.func @aliased(%x: !p, %y: !p) {
  %c0 = arith.constant 0 : i32
  %xs = asctile.tensor %x() : !p, !g
  %ys = asctile.tensor %y() : !p, !g
  %t = asctile.load %xs[%c0] : !g, !t
  asctile.store %t, %ys[%c0] : !t, !g
  return
}
