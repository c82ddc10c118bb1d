// RUN: tilewright-opt %s -split-input-file -asclower-asctile-i1 -canonicalize | FileCheck %s

!f = tensor<128xf32, #asctile.local<UB>>
!mask = tensor<128xi1, #asctile.local<UB>>

// CHECK-LABEL: func @compare_and_select
// CHECK: ascendc.local_tensor_auto : !ascendc.local_tensor<UB, 16xi8>
// CHECK: ascendc.compare_l0 <LT> {{.*}}, %c64_i64, %c2_i64
// CHECK: ascendc.select_l0 {{.*}}, %c64_i64, %c2_i64
// CHECK: ascendc.compare_scalar_l0 <GE> %{{.*}}, %{{.*}}, %arg2
// EXAMPLE: -asclower-asctile-i1 -canonicalize -cse
func.func @compare_and_select(%a: !f, %b: !f, %x: f32) -> !mask {
  %m = asctile.cmp LT %a, %b : !f
  %s = asctile.select %m, %a, %b : !f
  %n = asctile.cmps GE %s, %x : !f
  return %n : !mask
}

// CHECK-LABEL: func @compared_with_itself_is_padded_once
// CHECK: ascendc.data_copy_l2 %[[PADDED:[0-9]+]],
// CHECK-NOT: data_copy_l2
// CHECK: ascendc.compare_l0 <EQ> %{{.*}}, %[[PADDED]], %[[PADDED]],
func.func @compared_with_itself_is_padded_once(%a: tensor<21xf32, #asctile.local<UB>>) -> tensor<21xi1, #asctile.local<UB>> {
  %m = asctile.cmp EQ %a, %a : tensor<21xf32, #asctile.local<UB>>
  return %m : tensor<21xi1, #asctile.local<UB>>
}

// CHECK-LABEL: func @not_equal_is_false_on_nan
// CHECK: ascendc.compare_l0 <NE>
func.func @not_equal_is_false_on_nan(%a: !f, %b: !f) -> !mask {
  %m = asctile.cmp NE %a, %b : !f
  return %m : !mask
}

// CHECK-LABEL: func @not_equal_where_the_instruction_holds_for_nan
// CHECK: ascendc.compare_l0 <LT>
// CHECK: ascendc.compare_l0 <GT>
// CHECK: ascendc.or_l2
func.func @not_equal_where_the_instruction_holds_for_nan(%a: !f, %b: !f) -> !mask
    attributes {asc.compilation_arch = "c310"} {
  %m = asctile.cmp NE %a, %b : !f
  return %m : !mask
}

// CHECK-LABEL: func @ragged_tiles_are_lengthened
// CHECK: %[[LONG:.*]] = ascendc.local_tensor_auto : !ascendc.local_tensor<UB, 64xf32>
// CHECK: ascendc.data_copy_l2 %[[LONG]]
// CHECK: ascendc.local_tensor_auto : !ascendc.local_tensor<UB, 2xi8>
// CHECK: ascendc.compare_scalar_l0 <EQ> %{{.*}}, %[[LONG]]
func.func @ragged_tiles_are_lengthened(%a: tensor<12xf32, #asctile.local<UB>>, %x: f32) -> tensor<12xi1, #asctile.local<UB>> {
  %m = asctile.cmps EQ %a, %x : tensor<12xf32, #asctile.local<UB>>
  return %m : tensor<12xi1, #asctile.local<UB>>
}

// CHECK-LABEL: func @scalars_stay
// CHECK-NEXT: arith.cmpf
// CHECK-NEXT: arith.select
// CHECK-NEXT: return
func.func @scalars_stay(%x: f32, %y: f32) -> f32 {
  %0 = arith.cmpf olt, %x, %y : f32
  %1 = arith.select %0, %x, %y : f32
  return %1 : f32
}

// -----

!short = tensor<128xi16, #asctile.local<UB>>
!int = tensor<128xi32, #asctile.local<UB>>
!mask = tensor<128xi1, #asctile.local<UB>>

// CHECK-LABEL: func @i16_goes_through_f32
// CHECK-COUNT-2: ascendc.cast_l2 {{.*}} : !ascendc.local_tensor<UB, 128xf32>, !ascendc.local_tensor<UB, 128xi16>
// CHECK: ascendc.compare_l0 <GT>
func.func @i16_goes_through_f32(%a: !short, %b: !short) -> !mask {
  %m = asctile.cmp GT %a, %b : !short
  return %m : !mask
}

// CHECK-LABEL: func @no_float_holds_i32
// CHECK-NOT: cast_l2
// CHECK: ascendc.max_l2
// CHECK: ascendc.compare_l0 <EQ>
func.func @no_float_holds_i32(%a: !int, %b: !int) -> !mask {
  %m = asctile.cmp LE %a, %b : !int
  return %m : !mask
}

// -----

!int = tensor<128xi32, #asctile.local<UB>>
!mask = tensor<128xi1, #asctile.local<UB>>

module attributes {asc.compilation_arch = "c310"} {
  // CHECK-LABEL: func @c310_orders_integers
  // CHECK-NOT: _l2
  // CHECK: ascendc.compare_l0 <LE> {{.*}}128xi32
  func.func @c310_orders_integers(%a: !int, %b: !int) -> !mask {
    %m = asctile.cmp LE %a, %b : !int
    return %m : !mask
  }
}
