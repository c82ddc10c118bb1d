// RUN: tilewright-opt %s -tilewright-select-chip=target=ascend950 -asctile-partition-cores=cv-ratio=2 \
// RUN:   -asctile-split-sub-blocks -canonicalize -asctile-keep-hand-overs-on-chip -asctile-separate-cores \
// RUN:   -asclower-hand-overs -canonicalize | FileCheck %s

!p = memref<*xf32, 22>
!g = tensor<?x32xf32, #asctile.global>
!a = tensor<32x32xf32, #asctile.local<L0A>>
!b = tensor<32x32xf32, #asctile.local<L0B>>
!c = tensor<32x32xf32, #asctile.local<L0C>>
!t = tensor<32x32xf32, #asctile.local<UB>>

// One call fills both vector cores, and each reads its half in place.
// CHECK-LABEL: func @on_chip
// CHECK-NEXT: %[[SLOT:.*]] = ascendc.local_tensor_auto : !ascendc.local_tensor<UB, 512xf32>
// CHECK-NEXT: %[[TILE:.*]] = builtin.unrealized_conversion_cast %[[SLOT]]
// CHECK-NEXT: core_region <Cube>
// CHECK:        ascendc.fixpipe %[[SLOT]], {{.*}} {split_rows, src_rows = 32 : i64}
// CHECK:      core_region <Vector>
// CHECK-NOT:    asctile.load
// CHECK:        math.exp %[[TILE]]
// EXAMPLE: -tilewright-select-chip=target=ascend950 -asctile-partition-cores=cv-ratio=2 -asctile-split-sub-blocks -canonicalize -asctile-keep-hand-overs-on-chip -asctile-separate-cores -canonicalize -cse -asclower-hand-overs -canonicalize -cse
func.func @on_chip(%p: !p {asctile.noalias}, %q: !p {asctile.noalias}, %n: i32) {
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

// CHECK-LABEL: func @in_global_memory
// CHECK-NOT: local_tensor
// CHECK: asctile.store_fixpipe
// CHECK: asctile.load {{.*}}<UB>
func.func @in_global_memory(%p: !p {asctile.noalias}, %q: !p {asctile.noalias}, %n: i32) {
  %c0 = arith.constant 0 : i32
  %in = asctile.tensor %p(%n) : !p, !g
  %out = asctile.tensor %q(%n) : !p, !g
  %a = asctile.load %in[%c0, %c0] : !g, !a
  %b = asctile.load %in[%c0, %c0] : !g, !b
  %product = asctile.matmul %a, %b : !a, !b -> !c
  %t = asctile.copy_fixpipe %product[%c0, %c0] : !c, !t
  asctile.store %t, %out[%c0, %c0] : !t, !g
  return
}
