// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -convert-kernel-to-llvm | FileCheck %s

// The entry reads each parameter from a word of its first argument.
// CHECK-LABEL: llvm.func @tilewright_positive_block(%arg0: !llvm.ptr, %arg1: i32, %arg2: i32, %arg3: !llvm.ptr, %arg4: !llvm.ptr)
// CHECK-NEXT: %[[WORD:.*]] = llvm.getelementptr %arg0[0] {{.*}} i64
// CHECK-NEXT: %[[OK:.*]] = llvm.load %[[WORD]] : !llvm.ptr -> i1
// CHECK: llvm.call @tilewright_positive_block.body(%[[OK]], %arg1, %arg2, %arg3, %arg3, {{.*}}, %arg4)
// CHECK: llvm.func internal @tilewright_positive_block.body
// CHECK-NOT: abort
// CHECK: llvm.cond_br %arg0, ^{{.*}}, ^[[EXIT:bb[0-9]+]]
// CHECK: ^[[EXIT]]:
// CHECK-NEXT: llvm.return
// EXAMPLE: -convert-kernel-to-llvm
func.func @positive(%ok: i1, %block: i32, %blocks: i32, %scratch: memref<?xi8>, %context: !llvm.ptr)
    attributes {native.launched} {
  cf.assert %ok, "the block ends here"
  return
}

// -----

// CHECK-NOT: @tilewright_helper
// CHECK: llvm.func internal @helper
// CHECK-NEXT: llvm.add
// CHECK-NOT: @tilewright_helper
func.func private @helper(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32
  return %0 : i32
}

// -----

func.func @not_lowered() {
  // expected-error @below {{'asctile.sync_all' op has no lowering to LLVM}}
  asctile.sync_all
  return
}

// -----

func.func private @tilewright_taken_block()

// expected-error @below {{the name 'tilewright_taken_block' is taken}}
func.func @taken() {
  return
}

// -----

// expected-error @below {{a launched kernel's last parameters are its block, the block count}}
func.func @too_few(%block: i32) attributes {native.launched} {
  return
}
