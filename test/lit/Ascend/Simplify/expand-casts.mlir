// RUN: tilewright-opt %s -asctile-expand-casts -asctile-fold-cast | FileCheck %s

!t = tensor<32xf32, #asctile.local<UB>>
!h = tensor<32xf16, #asctile.local<UB>>
!bf = tensor<32xbf16, #asctile.local<UB>>
!mask = tensor<32xi1, #asctile.local<UB>>
!b8 = tensor<32xi8, #asctile.local<UB>>
!s = tensor<32xi16, #asctile.local<UB>>
!w = tensor<32xi32, #asctile.local<UB>>

// CHECK-LABEL: func @exact_first
// CHECK-NEXT: asctile.cast <default> %arg0 : {{.*}} to tensor<32xf32
// CHECK-NEXT: asctile.cast <trunc> %0 : {{.*}} to tensor<32xbf16
// EXAMPLE: -asctile-expand-casts
func.func @exact_first(%s: !s) -> !bf {
  %0 = asctile.cast <default> %s : !s to !bf
  return %0 : !bf
}

// CHECK-LABEL: func @one_direction
// CHECK-COUNT-2: asctile.cast <floor>
func.func @one_direction(%w: !w) -> !bf {
  %0 = asctile.cast <floor> %w : !w to !bf
  return %0 : !bf
}

// CHECK-LABEL: func @to_nearest
// CHECK: asctile.cast <floor> %arg0
// CHECK: asctile.cast <ceil> %arg0
// CHECK: arith.andi
// CHECK: asctile.cast <default> {{.*}} to tensor<32xbf16
func.func @to_nearest(%w: !w) -> !bf {
  %0 = asctile.cast <rint> %w : !w to !bf
  return %0 : !bf
}

// CHECK-LABEL: func @conditions
// CHECK: asctile.cmps EQ %arg0
// CHECK: arith.xori
// CHECK: asctile.select {{.*}}xf16
// CHECK: asctile.cast {{.*}} to tensor<32xi8
func.func @conditions(%t: !t) -> !b8 {
  %0 = asctile.cast <default> %t : !t to !mask
  %1 = asctile.cast <default> %0 : !mask to !b8
  return %1 : !b8
}

// CHECK-LABEL: func @direct
// CHECK-NEXT: asctile.cast <odd> %arg0
// CHECK-NEXT: return
func.func @direct(%t: !t) -> !h {
  %0 = asctile.cast <odd> %t : !t to !h
  return %0 : !h
}
