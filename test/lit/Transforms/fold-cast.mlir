// RUN: tilewright-opt %s -asctile-fold-cast -split-input-file -verify-diagnostics | FileCheck %s

!t = tensor<32xf32, #asctile.local<UB>>
!h = tensor<32xf16, #asctile.local<UB>>
!b8 = tensor<32xi8, #asctile.local<UB>>
!s = tensor<32xi16, #asctile.local<UB>>
!w = tensor<32xi32, #asctile.local<UB>>
!c = tensor<16x16xf32, #asctile.local<L0C>>

// CHECK-LABEL: func @widening
// CHECK-NEXT: asctile.cast <default> %arg0 : tensor<32xi8{{.*}} to tensor<32xi32
// CHECK-NEXT: return
// EXAMPLE: -asctile-fold-cast
func.func @widening(%x: !b8) -> !w {
  %0 = asctile.cast <default> %x : !b8 to !s
  %1 = asctile.cast <default> %0 : !s to !w
  return %1 : !w
}

// CHECK-LABEL: func @exact_round_trip
// CHECK-NEXT: return %arg0
func.func @exact_round_trip(%x: !h) -> !h {
  %0 = asctile.cast <default> %x : !h to !t
  %1 = asctile.cast <odd> %0 : !t to !h
  return %1 : !h
}

// The direct default cast truncates: 2051 would give 2050, not 2052.
// CHECK-LABEL: func @resolves_default
// CHECK-NEXT: asctile.cast <rint> %arg0 : tensor<32xi16{{.*}} to tensor<32xf16
func.func @resolves_default(%x: !s) -> !h {
  %0 = asctile.cast <default> %x : !s to !t
  %1 = asctile.cast <default> %0 : !t to !h
  return %1 : !h
}

// CHECK-LABEL: func @first_cast_rounds
// CHECK-NEXT: %[[H:.*]] = asctile.cast <default> %arg0
// CHECK-NEXT: asctile.cast <default> %[[H]]
// CHECK-NEXT: asctile.cast <default> %[[H]]
// CHECK-NEXT: %[[S:.*]] = asctile.cast <default> %arg1
// CHECK-NEXT: asctile.cast <default> %[[S]]
func.func @first_cast_rounds(%x: !t, %y: !w) -> (!t, !w, !w) {
  %0 = asctile.cast <default> %x : !t to !h
  %1 = asctile.cast <default> %0 : !h to !t
  %2 = asctile.cast <default> %0 : !h to !w
  %3 = asctile.cast <default> %y : !w to !s
  %4 = asctile.cast <default> %3 : !s to !w
  return %1, %2, %4 : !t, !w, !w
}

// CHECK-LABEL: func @no_direct_cast
// CHECK-COUNT-2: asctile.cast
func.func @no_direct_cast(%x: !b8) -> !t {
  %0 = asctile.cast <default> %x : !b8 to !h
  %1 = asctile.cast <default> %0 : !h to !t
  return %1 : !t
}

// CHECK-LABEL: func @fixpipe_is_exempt
// CHECK: asctile.cast
func.func @fixpipe_is_exempt(%x: !c) -> tensor<16x16xi8, #asctile.local<L0C>> {
  %0 = asctile.cast <rint> %x : !c to tensor<16x16xi8, #asctile.local<L0C>>
  return %0 : tensor<16x16xi8, #asctile.local<L0C>>
}

// -----

!t = tensor<32xf32, #asctile.local<UB>>
!bf = tensor<32xbf16, #asctile.local<UB>>
!b8 = tensor<32xi8, #asctile.local<UB>>
!s = tensor<32xi16, #asctile.local<UB>>
!l = tensor<32xi64, #asctile.local<UB>>

func.func @unsupported(%x: !t, %y: !b8, %z: !l) {
  // expected-error @below {{unsupported cast from 'f32' to 'i8'}}
  %0 = asctile.cast <default> %x : !t to !b8
  // expected-error @below {{unsupported cast from 'i8' to 'bf16'}}
  %1 = asctile.cast <default> %y : !b8 to !bf
  // expected-error @below {{unsupported cast from 'i64' to 'i16'}}
  %2 = asctile.cast <default> %z : !l to !s
  return
}
