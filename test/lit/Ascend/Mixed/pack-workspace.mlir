// RUN: tilewright-opt %s -split-input-file -verify-diagnostics -ascendc-pack-workspace -canonicalize | FileCheck %s

!p = memref<*xf32, 22>
!g = !ascendc.global_tensor<f32>

// Each part takes whole lines of 512 bytes: 128 floats, and then 256.
// CHECK-LABEL: func @two_parts
// CHECK-SAME: (%arg0: f32, %[[SPACE:.*]]: memref<*xi8, 22> {ascendc.workspace = 1536 : i64})
// CHECK: %[[START:.*]] = arith.muli %{{.*}}, %c384_i64
// CHECK: %[[FIRST:.*]] = ascendc.global_window %{{.*}}[%[[START]] : i64]
// CHECK: %[[LATER:.*]] = arith.addi %{{.*}}, %c128_i64
// CHECK: %[[SECOND:.*]] = ascendc.global_window %{{.*}}[%[[LATER]] : i64]
// CHECK: set_value %[[FIRST]]
// CHECK: set_value %[[SECOND]]
// EXAMPLE: -ascendc-pack-workspace -canonicalize -cse
func.func @two_parts(%a: !p {ascendc.workspace = 100}, %b: !p {ascendc.workspace = 1024}, %v: f32) {
  %first = ascendc.global_tensor %a : !p to !g
  %second = ascendc.global_tensor %b : !p to !g
  ascendc.global_tensor.set_value %first, %v : !g, f32
  ascendc.global_tensor.set_value %second, %v : !g, f32
  return
}

// CHECK-LABEL: func @unused(%arg0: f32) {
func.func @unused(%a: !p {ascendc.workspace = 100}, %v: f32) {
  return
}

// CHECK-LABEL: func @an_array_stays(%arg0: memref<*xf32, 22>, %arg1: f32) {
// CHECK-NEXT: ascendc.global_tensor %arg0
// CHECK-NEXT: set_value
func.func @an_array_stays(%a: !p, %v: f32) {
  %g = ascendc.global_tensor %a : !p to !g
  ascendc.global_tensor.set_value %g, %v : !g, f32
  return
}

// -----

func.func @not_lowered(%a: memref<*xf32, 22> {ascendc.workspace = 128}) {
  // expected-error @below {{a workspace must be lowered before it is packed}}
  %g = asctile.tensor %a() : memref<*xf32, 22>, tensor<32xf32, #asctile.global>
  return
}

// -----

func.func private @callee()

func.func @caller() {
  // expected-error @below {{the call of 'callee' is not inlined}}
  call @callee() : () -> ()
  return
}
