// RUN: tilewright-opt %s -asclower-arith-binary -canonicalize | FileCheck %s

!f = tensor<64xf32, #asctile.local<UB>>
!i = tensor<16xi32, #asctile.local<UB>>
!matrix = tensor<16x128xf32, #asctile.local<UB>>

// CHECK-LABEL: func @floats
// CHECK: %[[SUM:.*]] = ascendc.local_tensor_auto : !ascendc.local_tensor<UB, 64xf32>
// CHECK: ascendc.add_l2 %[[SUM]], %{{.*}}, %{{.*}}, %c64_i64
// CHECK: ascendc.sub_l2 %{{.*}}, %[[SUM]]
// CHECK: ascendc.mul_l2
// CHECK: ascendc.div_l2
// CHECK: ascendc.max_l2
// CHECK: ascendc.min_l2
func.func @floats(%a: !f, %b: !f) -> !f {
  %0 = arith.addf %a, %b : !f
  %1 = arith.subf %0, %b : !f
  %2 = arith.mulf %1, %b : !f
  %3 = arith.divf %2, %b : !f
  %4 = arith.maximumf %3, %b : !f
  %5 = arith.minimumf %4, %a : !f
  return %5 : !f
}

// CHECK-LABEL: func @integers
// CHECK: ascendc.add_l2
// CHECK: ascendc.sub_l2
// CHECK: ascendc.mul_l2
// CHECK: ascendc.div_l2
// CHECK: ascendc.max_l2
// CHECK: ascendc.min_l2
func.func @integers(%a: !i, %b: !i) -> !i {
  %0 = arith.addi %a, %b : !i
  %1 = arith.subi %0, %a : !i
  %2 = arith.muli %1, %b : !i
  %3 = arith.divsi %2, %a : !i
  %4 = arith.maxsi %3, %b : !i
  %5 = arith.minsi %4, %a : !i
  return %5 : !i
}

// CHECK-LABEL: func @bitwise_ops_count_bytes
// CHECK: ascendc.and_l2 {{.*}}, %c64_i64 : !ascendc.local_tensor<UB, 64xi8>
// CHECK: ascendc.or_l2 {{.*}}, %c64_i64 : !ascendc.local_tensor<UB, 64xi8>
func.func @bitwise_ops_count_bytes(%a: !i, %b: !i, %c: !i) -> !i {
  %0 = arith.andi %a, %b : !i
  %1 = arith.ori %0, %c : !i
  return %1 : !i
}

// CHECK-LABEL: func @maxnumf_replaces_nan
// CHECK-COUNT-2: ascendc.select_l0
// CHECK: ascendc.max_l2
func.func @maxnumf_replaces_nan(%a: !f, %b: !f) -> !f {
  %0 = arith.maxnumf %a, %b : !f
  return %0 : !f
}

// CHECK-LABEL: func @minnumf_without_nan
// CHECK-NOT: select
// CHECK: ascendc.min_l2
// EXAMPLE: -asclower-arith-binary -canonicalize
func.func @minnumf_without_nan(%a: !f, %b: !f) -> !f {
  %0 = arith.minnumf %a, %b fastmath<nnan> : !f
  return %0 : !f
}

// CHECK-LABEL: func @column_is_read_in_place
// CHECK-NOT: broadcast
// CHECK: ascendc.brcb
// CHECK: ascendc.vector_l0 <Sub> {{.*}} [1, 1, 0] [16, 16, 1]
func.func @column_is_read_in_place(%x: !matrix, %c: tensor<16x1xf32, #asctile.local<UB>>) -> !matrix {
  %b = asctile.broadcast %c : tensor<16x1xf32, #asctile.local<UB>> to !matrix
  %0 = arith.subf %x, %b : !matrix
  return %0 : !matrix
}

// CHECK-LABEL: func @row_is_read_in_place
// CHECK-NOT: broadcast
// CHECK: ascendc.vector_l0 <Mul> {{.*}} [1, 1, 1] [16, 0, 16]
func.func @row_is_read_in_place(%x: !matrix, %r: tensor<128xf32, #asctile.local<UB>>) -> !matrix {
  %b = asctile.broadcast %r : tensor<128xf32, #asctile.local<UB>> to !matrix
  %0 = arith.mulf %b, %x : !matrix
  return %0 : !matrix
}

// CHECK-LABEL: func @scalars_stay
// CHECK-NEXT: arith.addf
func.func @scalars_stay(%a: f32) -> f32 {
  %0 = arith.addf %a, %a : f32
  return %0 : f32
}
