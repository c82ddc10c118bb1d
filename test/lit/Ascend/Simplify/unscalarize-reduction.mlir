// RUN: tilewright-opt %s -asctile-unscalarize-reduction | FileCheck %s

!g = tensor<?xf32, #asctile.global>
!t = tensor<32xf32, #asctile.local<UB>>
!w = tensor<32xi32, #asctile.local<UB>>
!m = tensor<16x32xf32, #asctile.local<UB>>

// CHECK-LABEL: func @floats
// CHECK-NEXT: %[[R:.*]] = asctile.reduce_as_1d <sum> %arg0 : {{.*}}, tensor<1xf32
// CHECK-NEXT: %[[B:.*]] = asctile.broadcast %[[R]]
// CHECK-NEXT: arith.addf %arg0, %[[B]]
// CHECK: arith.subf
// CHECK: arith.mulf
// CHECK: arith.divf
// CHECK: arith.minimumf
// CHECK: arith.maximumf
// CHECK-NEXT: asctile.broadcast %[[R]] : {{.*}} to tensor<16x32xf32
func.func @floats(%t: !t) {
  %r = asctile.reduce_as_1d <sum> %t : !t, f32
  %0 = asctile.adds %t, %r : !t
  %1 = asctile.subs %t, %r : !t
  %2 = asctile.muls %t, %r : !t
  %3 = asctile.divs %t, %r : !t
  %4 = asctile.mins %t, %r : !t
  %5 = asctile.maxs %t, %r : !t
  %6 = asctile.splat %r : !m
  return
}

// CHECK-LABEL: func @integers
// CHECK: arith.addi
// CHECK: arith.divsi
// CHECK: arith.maxsi
// EXAMPLE: -asctile-unscalarize-reduction
func.func @integers(%t: !w) {
  %r = asctile.reduce_as_1d <max> %t : !w, i32
  %0 = asctile.adds %t, %r : !w
  %1 = asctile.divs %t, %r : !w
  %2 = asctile.maxs %t, %r : !w
  return
}

// CHECK-LABEL: func @scalar_uses
// CHECK-NOT: tensor<1x
func.func @scalar_uses(%t: !t, %w: !w, %g: !g, %i: i32) -> f32 {
  %sum = asctile.reduce_as_1d <sum> %t : !t, f32
  %0 = asctile.adds %t, %sum : !t
  %1 = arith.addf %sum, %sum : f32
  %shift = asctile.reduce_as_1d <min> %w : !w, i32
  %2 = asctile.shls %w, %shift : !w
  %bound = asctile.reduce_as_1d <min> %t : !t, f32
  %3 = asctile.cmps LT %t, %bound : !t
  %pad = asctile.reduce_as_1d <max> %t : !t, f32
  %4 = asctile.load %g[%i], %pad : !g, !t
  %returned = asctile.reduce_as_1d <max> %t : !t, f32
  return %returned : f32
}
