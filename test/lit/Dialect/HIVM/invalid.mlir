// RUN: tilewright-opt %s -split-input-file -verify-diagnostics

func.func @long_source(%g: memref<64xf32>, %e: tensor<32xf32>) {
  // expected-error @below {{cannot fit 'memref<64xf32>' into 'tensor<32xf32>'}}
  %t = hivm.hir.load ins(%g : memref<64xf32>) outs(%e : tensor<32xf32>) -> tensor<32xf32>
  return
}

// -----

func.func @no_result(%t: tensor<32xf32>) {
  // expected-error @below {{number of tensor results}}
  hivm.hir.vexp ins(%t : tensor<32xf32>) outs(%t : tensor<32xf32>)
  return
}

// -----

!a = tensor<32x64xf16>
!c = tensor<32x32xf32>
func.func @unequal_k(%a: !a, %c: !c, %clear: i1, %n: index) {
  // expected-error @below {{cannot multiply}}
  %r = hivm.hir.mmadL1 ins(%a, %a, %clear, %n, %n, %n : !a, !a, i1, index, index, index) outs(%c : !c) -> !c
  return
}

// -----

func.func @narrows_without_mode(%c: tensor<16x16xf32>, %o: memref<16x16xf16>) {
  // expected-error @below {{cannot turn 'f32' into 'f16' with pre_quant NO_QUANT}}
  hivm.hir.fixpipe ins(%c : tensor<16x16xf32>) outs(%o : memref<16x16xf16>)
  return
}

// -----

func.func @reduces_missing_dimension(%t: tensor<8x8xf32>) {
  // expected-error @below {{names dimension 2}}
  %r = hivm.hir.vreduce <max> ins(%t : tensor<8x8xf32>) outs(%t : tensor<8x8xf32>) reduce_dims = [2] -> tensor<8x8xf32>
  return
}
