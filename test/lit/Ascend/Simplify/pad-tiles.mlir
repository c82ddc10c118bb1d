// RUN: tilewright-opt %s -asctile-pad-tiles | FileCheck %s

!g = tensor<?x?xf32, #asctile.global>
!f = tensor<4x100xf32, #asctile.local<UB>>
!h = tensor<4x100xf16, #asctile.local<UB>>

// CHECK-LABEL: func @a_class_shares_the_pitch_of_its_narrowest_type
// CHECK: arith.constant dense<1.0{{.*}} : tensor<4x100xf32, #asctile.local<UB, pitch = 112>>
// CHECK: scf.for {{.*}} -> (tensor<4x100xf32, #asctile.local<UB, pitch = 112>>)
// CHECK: asctile.load {{.*}} tensor<4x100xf16, #asctile.local<UB, pitch = 112>>
// CHECK: asctile.load {{.*}} tensor<4x100xf32, #asctile.local<UB, pitch = 104>>
// EXAMPLE: -asctile-pad-tiles
func.func @a_class_shares_the_pitch_of_its_narrowest_type(%g: !g, %halves: tensor<?x?xf16, #asctile.global>, %i: i32, %start: i32, %end: i32, %step: i32) {
  %one = arith.constant dense<1.0> : !f
  %sum = scf.for %k = %start to %end step %step iter_args(%so_far = %one) -> !f : i32 {
    %h = asctile.load %halves[%k, %i] : tensor<?x?xf16, #asctile.global>, !h
    %f = asctile.cast <default> %h : !h to !f
    %next = arith.addf %so_far, %f : !f
    scf.yield %next : !f
  }
  asctile.store %sum, %g[%i, %i] : !f, !g
  %unrelated = asctile.load %g[%i, %i] : !g, !f
  return
}

// CHECK-LABEL: func @what_stays_dense
// CHECK-NOT: pitch
func.func @what_stays_dense(%g: !g, %i: i32, %n: i64, %argument: !f, %flat: tensor<400xf32, #asctile.local<UB>>) {
  %aligned = asctile.load %g[%i, %i] : !g, tensor<4x96xf32, #asctile.local<UB>>
  %row = asctile.load %g[%i, %i] : !g, tensor<1x100xf32, #asctile.local<UB>>
  %column = asctile.load %g[%i, %i] : !g, tensor<100x1xf32, #asctile.local<UB>>
  %cube = asctile.load %g[%i, %i] : !g, tensor<4x100xf32, #asctile.local<L1>>
  asctile.store %argument, %g[%i, %i] : !f, !g
  %never_by_rows = asctile.reshape %flat : tensor<400xf32, #asctile.local<UB>> to !f
  %t = asctile.load %g[%i, %i] : !g, !f
  asctile.count_mask %n {
    %masked = arith.addf %t, %t : !f
  }
  return
}
