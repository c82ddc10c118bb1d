// RUN: tilewright-opt %s -asctile-partition-cores=cv-ratio=2 | FileCheck %s
// RUN: not tilewright-opt %s -asctile-partition-cores=cv-ratio=3 2>&1 | FileCheck %s --check-prefix=THREE

// THREE: error: cv_ratio must be 1 or 2, not 3

!p = memref<*xf32, 22>
!g = tensor<?x32xf32, #asctile.global>
!a = tensor<32x32xf32, #asctile.local<L0A>>
!b = tensor<32x32xf32, #asctile.local<L0B>>
!c = tensor<32x32xf32, #asctile.local<L0C>>
!t = tensor<32x32xf32, #asctile.local<UB>>
!half = tensor<16x32xf32, #asctile.local<UB>>

// CHECK-LABEL: func @hand_over
// CHECK-SAME: %[[SPACE:arg3]]: memref<*xf32, 22> {ascendc.workspace = 4096 : i64, asctile.noalias})
// CHECK-SAME: ascendc.cv_ratio = 2
// CHECK: %[[SLOTS:.*]] = asctile.tensor %[[SPACE]]() {asctile.hand_over} {{.*}} tensor<1x32x32xf32
// CHECK: %[[PRODUCT:.*]] = asctile.matmul
// CHECK-NOT: copy_fixpipe
// CHECK: asctile.store_fixpipe %[[PRODUCT]], %[[SLOTS]][
// CHECK-NEXT: %[[TILE:.*]] = asctile.load %[[SLOTS]][{{.*}} #asctile.local<UB>>
// CHECK-NEXT: math.exp %[[TILE]]
// EXAMPLE: -asctile-partition-cores -canonicalize
func.func @hand_over(%p: !p {asctile.noalias}, %q: !p {asctile.noalias}, %n: i32) {
  %c0 = arith.constant 0 : i32
  %in = asctile.tensor %p(%n) : !p, !g
  %out = asctile.tensor %q(%n) : !p, !g
  %a = asctile.load %in[%c0, %c0] : !g, !a
  %b = asctile.load %in[%c0, %c0] : !g, !b
  %product = asctile.matmul %a, %b : !a, !b -> !c
  %t = asctile.copy_fixpipe %product[%c0, %c0] : !c, !t
  %e = math.exp %t : !t
  asctile.store %e, %out[%c0, %c0] : !t, !g
  return
}

// Each vector core loads its own rows.
// CHECK-LABEL: func @distributed
// CHECK: %[[CORE:.*]] = ascendc.get_sub_block_idx
// CHECK: %[[ROW:.*]] = arith.muli {{.*}}%[[CORE]]
// CHECK: asctile.load %{{.*}}[%{{.*}}, %[[ROW]], %{{.*}}]{{.*}} tensor<16x32xf32
// CHECK-NOT: distrib
func.func @distributed(%p: !p, %n: i32) {
  %c0 = arith.constant 0 : i32
  %g = asctile.tensor %p(%n) : !p, !g
  %sums = asctile.accumulator : !c
  %t = asctile.copy_fixpipe %sums[%c0, %c0] {distrib = #asctile.distrib_mode<split_by_m>} : !c, !half
  asctile.store %t, %g[%c0, %c0] : !half, !g
  return
}

// CHECK-LABEL: func @vector_only
// CHECK-NOT: {{workspace|cv_ratio}}
func.func @vector_only(%p: !p, %n: i32) {
  %g = asctile.tensor %p(%n) : !p, !g
  %t = asctile.load %g[%n, %n] : !g, !t
  asctile.store %t, %g[%n, %n] : !t, !g
  return
}
