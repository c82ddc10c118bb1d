// RUN: tilewright-opt %s -asctile-transform-store-fixpipe | FileCheck %s

!g2 = tensor<?x?xf32, #asctile.global>
!gh = tensor<?x?xf16, #asctile.global>
!gb = tensor<?x?xi8, #asctile.global>
!sq = tensor<16x16xf32, #asctile.local<UB>>
!l1 = tensor<16x16xf16, #asctile.local<L1>>
!a = tensor<16x16xf16, #asctile.local<L0A>>
!b = tensor<16x16xf16, #asctile.local<L0B>>
!c = tensor<16x16xf32, #asctile.local<L0C>>
!ch = tensor<16x16xf16, #asctile.local<L0C>>
!cb = tensor<16x16xi8, #asctile.local<L0C>>
!cbf = tensor<16x16xbf16, #asctile.local<L0C>>

// CHECK-LABEL: func @plain
// CHECK-NEXT: asctile.store_fixpipe %arg0, %arg1[%arg2, %arg2], (%arg2, %arg2) {asctile.unroll_group = 1 : i64} :
// CHECK-NEXT: asctile.copy_fixpipe %arg0[%arg2, %arg2] :
// CHECK-NEXT: asctile.store %
func.func @plain(%c: !c, %g: !g2, %i: i32) {
  asctile.store %c, %g[%i, %i], (%i, %i) {asctile.unroll_group = 1} : !c, !g2
  %0 = asctile.copy %c[%i, %i] : !c, !sq
  asctile.store %0, %g[%i, %i] : !sq, !g2
  return
}

// CHECK-LABEL: func @fused
// CHECK-NEXT: asctile.store_fixpipe %arg0, %arg1[%arg3, %arg3] {relu}
// CHECK-NEXT: asctile.store_fixpipe %arg0, %arg2[%arg3, %arg3], (%arg3, %arg3) {quantize, relu}
// CHECK-NEXT: asctile.copy_fixpipe %arg0[%arg3, %arg3] {quantize, relu} : {{.*}}f32{{.*}}L1
// CHECK-NEXT: asctile.copy_fixpipe %arg0[%arg3, %arg3] {quantize} : {{.*}}f32{{.*}}i8
// EXAMPLE: -asctile-transform-store-fixpipe
func.func @fused(%c: !c, %g: !g2, %h: !gh, %i: i32) {
  %0 = asctile.relu %c : !c
  asctile.store %0, %g[%i, %i] : !c, !g2
  %1 = asctile.cast <default> %0 : !c to !ch
  asctile.store %1, %h[%i, %i], (%i, %i) : !ch, !gh
  %2 = asctile.cast <rint> %c : !c to !ch
  %3 = asctile.relu %2 : !ch
  %4 = asctile.copy %3[%i, %i] : !ch, !l1
  %5 = asctile.cast <rint> %c : !c to !cb
  %6 = asctile.copy %5[%i, %i] : !cb, tensor<16x16xi8, #asctile.local<UB>>
  return
}

// CHECK-LABEL: func @write_between
// CHECK: %[[OLD:.*]] = asctile.relu
// CHECK: asctile.store_fixpipe %[[OLD]], %arg2[%arg3, %arg3] :
// CHECK: %[[FIRST:.*]] = asctile.relu
// CHECK: asctile.store_fixpipe %[[FIRST]], %arg2[%arg4, %arg4] :
func.func @write_between(%a: !a, %b: !b, %g: !g2, %n: i32) {
  %acc = asctile.accumulator : !c
  %0 = asctile.relu %acc : !c
  asctile.matmul_acc %acc, %a, %b : !c, !a, !b
  asctile.store %0, %g[%n, %n] : !c, !g2
  %1 = asctile.relu %acc : !c
  scf.for %i = %n to %n step %n : i32 {
    asctile.store %1, %g[%i, %i] : !c, !g2
    asctile.matmul_acc %acc, %a, %b : !c, !a, !b
  }
  return
}

// CHECK-LABEL: func @other_rounding
// CHECK-NOT: quantize
// CHECK: return
func.func @other_rounding(%c: !c, %g: !g2, %h: !gh, %bytes: !gb, %i: i32) {
  %0 = asctile.cast <floor> %c : !c to !ch
  asctile.store %0, %h[%i, %i] : !ch, !gh
  %1 = asctile.cast <default> %c : !c to !cbf
  %2 = asctile.cast <default> %1 : !cbf to !c
  asctile.store %2, %g[%i, %i] : !c, !g2
  %3 = asctile.cast <trunc> %c : !c to !cb
  asctile.store %3, %bytes[%i, %i] : !cb, !gb
  return
}
