// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -ascendc-loop-over-blocks -ascendc-loop-over-blocks | FileCheck %s

// CHECK-LABEL: func @plain(
// CHECK-SAME: %[[BLOCKS:[^:]*]]: i32 {ascendc.blocks})
// CHECK: %[[FIRST:.*]] = ascendc.get_block_idx
// CHECK: %[[STARTED:.*]] = ascendc.get_block_num
// CHECK: scf.for %[[BLOCK:.*]] = %[[FIRST]] to %[[BLOCKS]] step %[[STARTED]]
// CHECK-NEXT: %[[LATER:.*]] = arith.cmpi ne, %[[BLOCK]], %[[FIRST]]
// CHECK-NEXT: scf.if %[[LATER]]
// CHECK-NEXT: ascendc.pipe_barrier <ALL>
// CHECK-NEXT: }
// CHECK-NEXT: arith.subi %[[BLOCKS]], %[[BLOCK]]
// EXAMPLE: -ascendc-loop-over-blocks
func.func @plain() {
  %block = ascendc.get_block_idx : i32
  %blocks = ascendc.get_block_num : i32
  %left = arith.subi %blocks, %block : i32
  return
}

// -----

// CHECK-LABEL: func @mixed(
// CHECK: core_region <Cube>
// CHECK: scf.for
// CHECK: ascendc.pipe_barrier <ALL>
// CHECK-NEXT: cross_core_wait_flag {{.*}}10
// CHECK-NEXT: cross_core_set_flag {{.*}}9
// CHECK: core_region <Vector>
// CHECK: scf.for %[[BLOCK:[^ ]*]] =
// CHECK: ascendc.pipe_barrier <ALL>
// CHECK-NEXT: cross_core_set_flag {{.*}}10
// CHECK-NEXT: cross_core_wait_flag {{.*}}9
// CHECK: arith.addi %[[BLOCK]], %[[BLOCK]]
func.func @mixed() attributes {ascendc.cv_ratio = 2 : i32} {
  ascendc.core_region <Cube> {
    %block = ascendc.get_block_idx : i32
  }
  ascendc.core_region <Vector> {
    %block = ascendc.get_block_idx : i32
    %twice = arith.addi %block, %block : i32
  }
  return
}

// -----

// CHECK-LABEL: func @all_blocks_meet()
// CHECK-NOT: scf.for
func.func @all_blocks_meet() {
  ascendc.sync_all {vector_only = true}
  return
}

// -----

func.func @index_outside_a_region() {
  // expected-error @+1 {{only a core region may ask for its block}}
  %block = ascendc.get_block_idx : i32
  ascendc.core_region <Cube> {
    %twice = arith.addi %block, %block : i32
  }
  return
}

// -----

func.func private @callee()

func.func @caller() {
  // expected-error @below {{the call of 'callee' is not inlined}}
  call @callee() : () -> ()
  return
}
