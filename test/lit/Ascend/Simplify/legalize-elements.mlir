// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -asctile-legalize-elements | FileCheck %s

!array = tensor<500xf32, #asctile.global>
!line = tensor<64xi32, #asctile.local<UB>>
!lanes = tensor<64xi1, #asctile.local<UB>>
!values = tensor<64xf32, #asctile.local<UB>>

// CHECK-LABEL: @masked
// CHECK: arith.constant -2147483648
// CHECK: %[[AT:.*]] = asctile.select %arg2, %arg1
// CHECK: asctile.load_elements %arg0[%{{.*}}], %[[AT]] {asctile.may_read_span}
// EXAMPLE: -asctile-legalize-elements
func.func @masked(%g: !array, %at: !line, %on: !lanes) -> !values {
  %zero = arith.constant 0 : i32
  %t = asctile.load_elements %g[%zero], %at mask(%on : !lanes) : !array, !line, !values
  return %t : !values
}

// CHECK-LABEL: @written
// CHECK-NOT: may_read_span
// CHECK: asctile.atomic_rmw <Add> {{.*}} {asctile.is_unclipped}
func.func @written(%g: !array, %at: !line, %v: f32) -> !values {
  %zero = arith.constant 0 : i32
  %t = asctile.load_elements %g[%zero], %at : !array, !line, !values
  %old = asctile.atomic_update by <Add> %v, %g[%zero] : !array
  return %t : !values
}

// -----

func.func @used(%g: tensor<1xi32, #asctile.global>, %v: i32) -> i32 {
  // expected-error @+1 {{ascend910b has no scalar atomics}}
  %old = asctile.atomic_update by <Add> %v, %g[%v] : tensor<1xi32, #asctile.global>
  return %old : i32
}

// -----

// CHECK-LABEL: @greater
// CHECK: scf.while (%[[GUESS:.*]] = %arg1)
// CHECK: %[[NEXT:.*]] = arith.maximumf %[[GUESS]], %arg1
// CHECK: asctile.atomic_update %[[NEXT]], %arg0[%arg2] if %[[GUESS]]
module attributes {asc.compilation_arch = "c310"} {
  func.func @greater(%g: tensor<1xf32, #asctile.global>, %v: f32, %at: i32) -> f32 {
    %old = asctile.atomic_update by <Max> %v, %g[%at] : tensor<1xf32, #asctile.global>
    return %old : f32
  }
}
