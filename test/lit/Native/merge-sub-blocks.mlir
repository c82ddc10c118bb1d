// RUN: tilewright-opt %s -native-merge-sub-blocks=cv-ratio=2 -canonicalize | FileCheck %s --check-prefixes=CHECK,TWO --implicit-check-not=distrib --implicit-check-not=sub_block
// RUN: tilewright-opt %s -native-merge-sub-blocks -canonicalize | FileCheck %s --check-prefixes=CHECK,ONE --implicit-check-not=distrib --implicit-check-not=sub_block

!g = tensor<?x32xf32, #asctile.global>
!t = tensor<32x32xf32, #asctile.local<UB>>

// CHECK-LABEL: func @each_core_in_turn
// CHECK:    asctile.set_value %arg1, %arg0[%c0_i32, %c0_i32]
// TWO-NEXT: asctile.set_value %arg1, %arg0[%c1_i32, %c1_i32]
// CHECK-NEXT: return
// EXAMPLE: -native-merge-sub-blocks=cv-ratio=2 -canonicalize
func.func @each_core_in_turn(%g: !g, %v: f32) {
  %core = ascendc.get_sub_block_idx : i32
  asctile.set_value %v, %g[%core, %core] : f32, !g
  return
}

// Where a kernel names its sub-blocks, the block index counts vector cores.
// CHECK-LABEL: func @block_index
// CHECK: %[[BLOCK:.*]] = ascendc.get_block_idx
// TWO: %[[FIRST:.*]] = arith.muli %[[BLOCK]], %c2_i32
// TWO: asctile.set_value %arg1, %arg0[%[[FIRST]], %c2_i32]
// ONE: asctile.set_value %arg1, %arg0[%[[BLOCK]], %c1_i32]
func.func @block_index(%g: !g, %v: f32) {
  %block = ascendc.get_block_idx : i32
  %cores = ascendc.get_sub_block_num : i32
  asctile.set_value %v, %g[%block, %cores] : f32, !g
  return
}

// CHECK-LABEL: func @knows_of_no_cores
// CHECK-NEXT: asctile.load
// CHECK-NEXT: asctile.atomic_rmw
// CHECK-NEXT: return
func.func @knows_of_no_cores(%g: !g, %i: i32) {
  %t = asctile.load %g[%i, %i] : !g, !t
  asctile.atomic_rmw <Add> %t, %g[%i, %i] : !t, !g
  return
}
