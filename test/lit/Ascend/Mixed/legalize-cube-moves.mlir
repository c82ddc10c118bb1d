// RUN: tilewright-opt %s -asctile-legalize-cube-moves | FileCheck %s

!g = tensor<?x?xf16, #asctile.global>
!staged = tensor<64x64xf16, #asctile.local<L1>>
!left = tensor<16x32xf16, #asctile.local<L0A>>

// CHECK-LABEL: @aligned_by_induction
// CHECK: asctile.load
// CHECK-NOT: asctile.load
// CHECK-NOT: scf.if
func.func @aligned_by_induction(%g: !g, %i: i32, %n: i32, %acc: tensor<16x16xf32, #asctile.local<L0C>>,
                                %b: tensor<32x16xf16, #asctile.local<L0B>>) {
  %c0 = arith.constant 0 : i32
  %c32 = arith.constant 32 : i32
  %column = arith.muli %i, %c32 : i32
  %t = asctile.load %g[%i, %column] : !g, !staged
  %end = scf.for %k = %c0 to %n step %c32 iter_args(%row = %c0) -> i32 : i32 {
    %a = asctile.copy %t[%row, %k] : !staged, !left
    asctile.matmul_acc %acc, %a, %b : tensor<16x16xf32, #asctile.local<L0C>>, !left, tensor<32x16xf16, #asctile.local<L0B>>
    %next = arith.addi %row, %c32 : i32
    scf.yield %next : i32
  }
  return
}

// CHECK-LABEL: @unaligned_window
// CHECK: %[[WINDOW:.*]] = asctile.load %arg0[%c5_i32{{.*}}, %c5_i32{{.*}}] : {{.*}}, tensor<16x32xf16, #asctile.local<L1>>
// CHECK: asctile.copy %[[WINDOW]][%[[ZERO:c0_i32[_0-9]*]], %[[ZERO]]]
func.func @unaligned_window(%g: !g) -> !left {
  %c0 = arith.constant 0 : i32
  %c5 = arith.constant 5 : i32
  %t = asctile.load %g[%c0, %c0] : !g, !staged
  %a = asctile.copy %t[%c5, %c5] : !staged, !left
  return %a : !left
}

// CHECK-LABEL: @transpose_in_l1
// CHECK-NOT: asctile.transpose %
// CHECK: asctile.copy %arg0[%c32_i32, %c16_i32] {asctile.transpose_a}
// EXAMPLE: -asctile-legalize-cube-moves -canonicalize
func.func @transpose_in_l1(%t: !staged) -> !left {
  %c16 = arith.constant 16 : i32
  %c32 = arith.constant 32 : i32
  %turned = asctile.transpose %t, [1 : i32, 0 : i32] : !staged to !staged
  %a = asctile.copy %turned[%c16, %c32] : !staged, !left
  return %a : !left
}

// CHECK-LABEL: @column_of_any_sign
// CHECK: scf.if
// CHECK: %[[PADDED:.*]] = asctile.load {{.*}} #asctile.local<UB>>
// CHECK: asctile.copy %[[PADDED]]
// CHECK: } else {
// CHECK-NEXT: asctile.load {{.*}} #asctile.local<L1>>
// CHECK: } {asctile.rare}
func.func @column_of_any_sign(%g: !g, %i: i32) -> !staged {
  %t = asctile.load %g[%i, %i] : !g, !staged
  return %t : !staged
}

// CHECK-LABEL: @odd_strips_of_bytes
// CHECK-SAME: {ascendc.workspace = 768 : i64, asctile.noalias}
// CHECK: asctile.store_fixpipe {{.*}} {quantize}
// CHECK: asctile.load {{.*}} tensor<16x48xi8, #asctile.local<L1>>
func.func @odd_strips_of_bytes(%t: tensor<16x48xf32, #asctile.local<L0C>>) -> tensor<16x48xi8, #asctile.local<L1>> {
  %c0 = arith.constant 0 : i32
  %0 = asctile.copy_fixpipe %t[%c0, %c0] {quantize}
      : tensor<16x48xf32, #asctile.local<L0C>>, tensor<16x48xi8, #asctile.local<L1>>
  return %0 : tensor<16x48xi8, #asctile.local<L1>>
}
