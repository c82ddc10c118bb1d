// RUN: tilewright-opt %s -split-input-file -asclower-asctile-data-transfer -verify-diagnostics

func.func @unaligned(%t: tensor<32x48xf16, #asctile.local<L1>>) -> tensor<16x16xf16, #asctile.local<L0A>> {
  %c0 = arith.constant 0 : i32
  %c5 = arith.constant 5 : i32
  // expected-error @below {{the cube core needs a multiple of 16 here, not the offset 5}}
  %0 = asctile.copy %t[%c0, %c5] : tensor<32x48xf16, #asctile.local<L1>>, tensor<16x16xf16, #asctile.local<L0A>>
  return %0 : tensor<16x16xf16, #asctile.local<L0A>>
}

// -----

func.func @no_path(%t: tensor<16x16xf32, #asctile.local<L0C>>, %i: i32) -> tensor<16x16xf32, #asctile.local<UB>> {
  // expected-error @below {{on ascend910b this copy from L0C goes through global memory}}
  %0 = asctile.copy_fixpipe %t[%i, %i] : tensor<16x16xf32, #asctile.local<L0C>>, tensor<16x16xf32, #asctile.local<UB>>
  return %0 : tensor<16x16xf32, #asctile.local<UB>>
}

// -----

func.func @element(%g: tensor<?x?xi64, #asctile.global>, %i: i32) -> tensor<16x16xi64, #asctile.local<L1>> {
  // expected-error @below {{'asctile.load' on 'i64' in L1 is not supported on ascend910b}}
  %0 = asctile.load %g[%i, %i] : tensor<?x?xi64, #asctile.global>, tensor<16x16xi64, #asctile.local<L1>>
  return %0 : tensor<16x16xi64, #asctile.local<L1>>
}
