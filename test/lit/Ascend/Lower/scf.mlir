// RUN: tilewright-opt %s -asclower-scf | FileCheck %s

!t = tensor<4x16xf32, #asctile.local<UB>>
!mask = tensor<4x16xi1, #asctile.local<UB>>

// CHECK-LABEL: @for
// CHECK:      %[[INIT:.*]] = builtin.unrealized_conversion_cast %arg0
// CHECK:      scf.for {{.*}} iter_args(%[[X:.*]] = %[[INIT]], {{.*}}) -> (!ascendc.local_tensor<UB, 64xf32>, i32)
// CHECK-NEXT:   %[[TILE:.*]] = builtin.unrealized_conversion_cast %[[X]]
// CHECK-NEXT:   asctile.relu %[[TILE]]
// CHECK:      } {asctile.unrolled_by = 2 : index}
// EXAMPLE: -asclower-scf
func.func @for(%a: !t, %n: i32, %start: i32, %end: i32, %step: i32) -> !t {
  %r:2 = scf.for %i = %start to %end step %step iter_args(%x = %a, %k = %n) -> (!t, i32) : i32 {
    %y = asctile.relu %x : !t
    scf.yield %y, %i : !t, i32
  } {asctile.unrolled_by = 2 : index}
  return %r#0 : !t
}

// CHECK-LABEL: @if
// CHECK: scf.if %arg2 -> (!ascendc.local_tensor<UB, 64xf32>)
// CHECK: arith.select %arg2, {{.*}} : !ascendc.local_tensor<UB, 64xf32>
// CHECK: arith.select %arg3, {{.*}} : tensor<4x16xi1
func.func @if(%a: !t, %b: !t, %c: i1, %lanes: !mask) -> !t {
  %r = scf.if %c -> !t {
    scf.yield %a : !t
  } else {
    scf.yield %b : !t
  }
  %s = arith.select %c, %r, %a : !t
  %u = arith.select %lanes, %s, %a : !mask, !t
  return %u : !t
}

// CHECK-LABEL: @while
// CHECK: scf.while {{.*}} : (!ascendc.local_tensor<UB, 64xf32>) -> !ascendc.local_tensor<UB, 64xf32>
// CHECK: ^bb0(%{{.*}}: !ascendc.local_tensor<UB, 64xf32>):
func.func @while(%a: !t, %c: i1) -> !t {
  %r = scf.while (%x = %a) : (!t) -> !t {
    scf.condition(%c) %x : !t
  } do {
  ^bb0(%y: !t):
    %z = asctile.relu %y : !t
    scf.yield %z : !t
  }
  return %r : !t
}

// CHECK-LABEL: @scalars_only
// CHECK-NOT: unrealized_conversion_cast
func.func @scalars_only(%n: i32) -> i32 {
  %r = scf.for %i = %n to %n step %n iter_args(%k = %n) -> i32 : i32 {
    scf.yield %i : i32
  }
  return %r : i32
}
