// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -convert-hivm-to-asctile -canonicalize | FileCheck %s

!a = tensor<64x32xf16>
!c = tensor<64x64xf32>

// The carried result becomes an accumulator.
// CHECK-LABEL: func @accumulates(%{{.*}}: memref<*xf16, 22> {asctile.noalias}, %{{.*}}: memref<*xf16, 22> {asctile.noalias})
// CHECK:      %[[ACC:.*]] = asctile.accumulator : tensor<64x64xf32, #asctile.local<L0C>>
// CHECK:      scf.for %{{[^ ]*}} = %{{[^ ]*}} to %{{[^ ]*}} step %{{[^ ]*}} {
// CHECK:        asctile.load {{.*}} {asctile.is_matrix_a} {{.*}} #asctile.local<L1>>
// CHECK:        asctile.transpose {{.*}} tensor<32x64xf16, #asctile.local<L0B>>
// CHECK:        asctile.matmul_acc %[[ACC]]
// CHECK-NEXT: } {hivm.loop_core_type = #hivm.tcore_type<CUBE>}
// CHECK:      %[[SUM:.*]] = asctile.read %[[ACC]]
// CHECK:      %[[HALF:.*]] = asctile.cast <default> %[[SUM]]
// CHECK:      asctile.store %[[HALF]]
// EXAMPLE: -convert-hivm-to-asctile -canonicalize
func.func @accumulates(%x: memref<64x128xf16>, %y: memref<64x64xf16>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %ea = tensor.empty() : !a
  %ec = tensor.empty() : !c
  %sum = scf.for %k = %c0 to %c128 step %c32 iter_args(%acc = %ec) -> !c {
    %view = memref.subview %x[0, %k] [64, 32] [1, 1] : memref<64x128xf16> to memref<64x32xf16, strided<[128, 1], offset: ?>>
    %a = hivm.hir.load ins(%view : memref<64x32xf16, strided<[128, 1], offset: ?>>) outs(%ea : !a) -> !a
    %first = arith.cmpi eq, %k, %c0 : index
    %next = hivm.hir.mmadL1 {b_transpose} ins(%a, %a, %first, %c64, %c32, %c64 : !a, !a, i1, index, index, index) outs(%acc : !c) -> !c
    scf.yield %next : !c
  } {hivm.loop_core_type = #hivm.tcore_type<CUBE>}
  hivm.hir.fixpipe {pre_quant = #hivm.fixpipe_pre_quant_mode<F322F16>} ins(%sum : !c) outs(%y : memref<64x64xf16>)
  return
}

// CHECK-LABEL: func @no_hivm_ops
// CHECK-NEXT: memref.load %arg0[%arg1] : memref<16xf32>
// CHECK-NEXT: return
func.func @no_hivm_ops(%x: memref<16xf32>, %i: index) -> f32 {
  %0 = memref.load %x[%i] : memref<16xf32>
  return %0 : f32
}

// -----

!t = tensor<16x16xf32>
func.func @unknown_clear(%x: memref<16x16xf32>, %clear: i1, %n: index) {
  %e = tensor.empty() : !t
  %a = hivm.hir.load ins(%x : memref<16x16xf32>) outs(%e : !t) -> !t
  %c = hivm.hir.mmadL1 ins(%a, %a, %clear, %n, %n, %n : !t, !t, i1, index, index, index) outs(%e : !t) -> !t
  // expected-error @below {{needs a clear flag that is constant, or true in the first iteration}}
  %d = hivm.hir.mmadL1 ins(%a, %a, %clear, %n, %n, %n : !t, !t, i1, index, index, index) outs(%c : !t) -> !t
  hivm.hir.fixpipe ins(%d : !t) outs(%x : memref<16x16xf32>)
  return
}

// -----

!t = tensor<16x16xf32>
func.func @old_sum_used_again(%x: memref<16x16xf32>, %n: index) {
  %false = arith.constant false
  %e = tensor.empty() : !t
  %a = hivm.hir.load ins(%x : memref<16x16xf32>) outs(%e : !t) -> !t
  %c = hivm.hir.mmadL1 ins(%a, %a, %false, %n, %n, %n : !t, !t, i1, index, index, index) outs(%e : !t) -> !t
  // expected-error @below {{adds in place to a result that is used again}}
  %d = hivm.hir.mmadL1 ins(%a, %a, %false, %n, %n, %n : !t, !t, i1, index, index, index) outs(%c : !t) -> !t
  hivm.hir.fixpipe ins(%c : !t) outs(%x : memref<16x16xf32>)
  return
}

// -----

func.func @unknown_row_length(%x: memref<?x?xf32>) {
  %e = tensor.empty() : tensor<16x16xf32>
  // expected-error @below {{must read a window of a dense, row-major parameter}}
  %a = hivm.hir.load ins(%x : memref<?x?xf32>) outs(%e : tensor<16x16xf32>) -> tensor<16x16xf32>
  return
}

// -----

// expected-error @below {{a hivm kernel cannot be called}}
func.func @callee(%x: memref<16xf32>, %t: tensor<16xf32>) {
  hivm.hir.store ins(%t : tensor<16xf32>) outs(%x : memref<16xf32>)
  return
}

func.func @caller(%x: memref<16xf32>, %t: tensor<16xf32>) {
  call @callee(%x, %t) : (memref<16xf32>, tensor<16xf32>) -> ()
  return
}
