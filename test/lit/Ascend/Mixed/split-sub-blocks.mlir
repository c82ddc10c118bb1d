// RUN: tilewright-opt %s -asctile-partition-cores=cv-ratio=2 -asctile-split-sub-blocks -canonicalize -cse | FileCheck %s
// RUN: tilewright-opt %s -asctile-partition-cores -asctile-split-sub-blocks | FileCheck %s --check-prefix=ONE --implicit-check-not=sub_block

// ONE: math.exp {{.*}} tensor<32x32xf32

!p = memref<*xf32, 22>
!g = tensor<?x32xf32, #asctile.global>
!a = tensor<32x32xf32, #asctile.local<L0A>>
!b = tensor<32x32xf32, #asctile.local<L0B>>
!c = tensor<32x32xf32, #asctile.local<L0C>>
!t = tensor<32x32xf32, #asctile.local<UB>>

// CHECK-LABEL: func @halves
// CHECK: %[[CORE:.*]] = ascendc.get_sub_block_idx
// CHECK: %[[ROW:.*]] = arith.muli %[[CORE]], %c16_i32
// CHECK: asctile.matmul {{.*}} -> tensor<32x32xf32
// CHECK: %[[HALF:.*]] = asctile.load %{{.*}}[%c0_i32, %[[ROW]], %c0_i32] {{.*}} tensor<16x32xf32
// CHECK-NEXT: %[[EXP:.*]] = math.exp %[[HALF]]
// CHECK-NEXT: asctile.store %[[EXP]], %{{.*}}[%[[ROW]], %c0_i32]
// EXAMPLE: -asctile-partition-cores=cv-ratio=2 -canonicalize -asctile-split-sub-blocks -canonicalize -cse
func.func @halves(%p: !p {asctile.noalias}, %q: !p {asctile.noalias}, %n: i32) {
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

// A sum of all lanes has no axis to cut, so the first core stores it.
// CHECK-LABEL: func @first_core_alone
// CHECK: %[[CORE:.*]] = ascendc.get_sub_block_idx
// CHECK: %[[FIRST:.*]] = arith.cmpi eq, %[[CORE]], %c0_i32
// CHECK-NOT: tensor<16x
// CHECK: scf.if %[[FIRST]]
// CHECK-NEXT: asctile.set_value
func.func @first_core_alone(%p: !p {asctile.noalias}, %q: !p {asctile.noalias}, %n: i32) {
  %c0 = arith.constant 0 : i32
  %in = asctile.tensor %p(%n) : !p, !g
  %out = asctile.tensor %q(%n) : !p, !g
  %a = asctile.load %in[%c0, %c0] : !g, !a
  %b = asctile.load %in[%c0, %c0] : !g, !b
  %product = asctile.matmul %a, %b : !a, !b -> !c
  %t = asctile.copy_fixpipe %product[%c0, %c0] : !c, !t
  %sum = asctile.reduce_as_1d <sum> %t : !t, f32
  asctile.set_value %sum, %out[%c0, %c0] : f32, !g
  return
}
