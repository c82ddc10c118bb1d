// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -asctile-expand-patches -canonicalize | FileCheck %s
// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -tilewright-import | FileCheck %s --check-prefix=CUBE

!g = tensor<?x?x?xf16, #asctile.global>
!patches = tensor<32x32xf16, #asctile.local<auto>>

// CHECK-LABEL: func @taps
// CHECK: asctile.load %0[%arg1 : i64, %arg2 : i64, %arg3], %arg4 {asctile.steps = array<i64: 2, 2, 1>} {{.*}} tensor<4x8x16xf16
// CHECK: %[[NEXT:.*]] = arith.addi %arg2, %c3_i64
// CHECK: asctile.load %0[%arg1 : i64, %[[NEXT]] : i64, %arg3]
// CHECK: asctile.concat
// EXAMPLE: -asctile-expand-patches -canonicalize
func.func @taps(%p: memref<*xf16, 22>, %y: i64, %x: i64, %c: i32, %pad: f16) -> !patches {
  %g = asctile.tensor %p(%c, %c, %c) : memref<*xf16, 22>, !g
  %a = asctile.load_patches %g[%y : i64, %x : i64, %c], %pad
      counts [4, 8] window [1, 2] strides [2, 2] dilations [1, 3] : !g, !patches
  return %a : !patches
}

// CHECK-LABEL: func @few_channels
// CHECK: asctile.load {{.*}} tensor<7x11x2xf16
// CHECK-NOT: asctile.load
// CHECK: asctile.reindex
func.func @few_channels(%g: !g, %i: i32, %pad: f16) -> !patches {
  %a = asctile.load_patches %g[%i, %i, %i], %pad
      counts [4, 8] window [4, 4] strides [1, 1] dilations [1, 1] : !g, !patches
  return %a : !patches
}

// Each tap is loaded into L1 just before its own product.
// CUBE-LABEL: func @product
// CUBE-NOT: UB
// CUBE: asctile.load {{.*}} tensor<4x8x16xf16, #asctile.local<L1>>
// CUBE: asctile.matmul_acc
// CUBE: asctile.load {{.*}} tensor<4x8x16xf16, #asctile.local<L1>>
// CUBE: asctile.matmul_acc
// CUBE-NOT: UB
func.func @product(%p: memref<*xf16, 22>, %out: tensor<?x?xf32, #asctile.global>, %i: i32) {
  %zero = arith.constant 0.0 : f16
  %g = asctile.tensor %p(%i, %i, %i) : memref<*xf16, 22>, !g
  %a = asctile.load_patches %g[%i, %i, %i], %zero
      counts [4, 8] window [1, 2] strides [2, 2] dilations [1, 1] : !g, !patches
  %b = asctile.load %g[%i, %i, %i] : !g, !patches
  %c = asctile.matmul %a, %b : !patches, !patches -> tensor<32x32xf32, #asctile.local<auto>>
  asctile.store %c, %out[%i, %i]
      : tensor<32x32xf32, #asctile.local<auto>>, tensor<?x?xf32, #asctile.global>
  return
}

// -----

func.func @wrong_shape(%g: tensor<?x?xf16, #asctile.global>, %i: i32, %pad: f16) {
  // expected-error @+1 {{needs a result of 4 rows and a multiple of 3 columns}}
  %a = asctile.load_patches %g[%i, %i], %pad counts [4] window [3] strides [1] dilations [1]
      : tensor<?x?xf16, #asctile.global>, tensor<4x8xf16, #asctile.local<UB>>
  return
}

// -----

func.func @too_wide(%g: tensor<?x?xf16, #asctile.global>, %i: i32, %pad: f16) {
  // expected-error @+1 {{load fewer at a time}}
  %a = asctile.load_patches %g[%i, %i], %pad counts [4] window [300] strides [1] dilations [100000]
      : tensor<?x?xf16, #asctile.global>, tensor<4x300xf16, #asctile.local<UB>>
  return
}
