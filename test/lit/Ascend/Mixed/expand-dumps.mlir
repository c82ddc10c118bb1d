// RUN: tilewright-opt %s -asctile-expand-dumps="use-workspace" -split-input-file -verify-diagnostics | FileCheck %s

!g = tensor<?x16xf16, #asctile.global>

// CHECK-LABEL: func @cube_input
// CHECK: %[[TWIN:.*]] = asctile.load {{.*}} tensor<16x16xf16, #asctile.local<UB>>
// CHECK: scf.for
// CHECK: asctile.dump_tensor {{.*}} : tensor<1x16xf16, #asctile.local<UB>>
func.func @cube_input(%g: !g, %at: i32) {
  %t = asctile.load %g[%at, %at] : !g, tensor<16x16xf16, #asctile.local<L1>>
  asctile.dump_tensor %t : tensor<16x16xf16, #asctile.local<L1>>
  return
}

// CHECK-LABEL: func @large
// CHECK-SAME: ascendc.workspace
// CHECK: asctile.store
// CHECK: asctile.dump_tensor {{.*}} : tensor<512xf32, #asctile.local<UB>>
// CHECK: asctile.dump_tensor {{.*}} : tensor<392xf32, #asctile.local<UB>>
func.func @large(%t: tensor<5000xf32, #asctile.local<UB>>) {
  asctile.dump_tensor %t : tensor<5000xf32, #asctile.local<UB>>
  return
}

// CHECK-LABEL: func @global
// CHECK: asctile.get_value
// CHECK-NOT: asctile.dump_tensor
// EXAMPLE: -asctile-expand-dumps -canonicalize
func.func @global(%g: !g) {
  asctile.dump_tensor %g : !g
  return
}

// CHECK-LABEL: func @a_print_stays
// CHECK-NEXT: asctile.print
// CHECK-NEXT: return
func.func @a_print_stays(%x: f32) {
  asctile.print ["", ""], %x : f32
  return
}

// -----

func.func @carried(%t: tensor<16x16xf16, #asctile.local<L0A>>) {
  // expected-error @+1 {{cannot be read back}}
  asctile.dump_tensor %t : tensor<16x16xf16, #asctile.local<L0A>>
  return
}
