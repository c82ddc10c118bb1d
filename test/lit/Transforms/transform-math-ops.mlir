// RUN: tilewright-opt %s -asctile-transform-math-ops | FileCheck %s

!t = tensor<32xf32, #asctile.local<UB>>
!w = tensor<32xi32, #asctile.local<UB>>

// CHECK-LABEL: func @floats
// CHECK: %[[SEVEN:.*]] = arith.constant 7.000000e+00 : f32
// CHECK: asctile.adds %arg0, %[[SEVEN]]
// CHECK: asctile.muls %arg0, %arg1
// CHECK: asctile.subs %arg0, %arg1
// CHECK: asctile.divs %arg0, %arg1
// CHECK: asctile.maxs %arg0, %arg1
// CHECK: asctile.mins %arg0, %arg1
// CHECK: asctile.mins %arg0, %arg1
func.func @floats(%t: !t, %x: f32) {
  %seven = arith.constant dense<7.0> : !t
  %old = asctile.splat %x : !t
  %new = tensor.splat %x : !t
  %0 = arith.addf %t, %seven : !t
  %1 = arith.mulf %old, %t : !t
  %2 = arith.subf %t, %new : !t
  %3 = arith.divf %t, %new : !t
  %4 = arith.maximumf %new, %t : !t
  %5 = arith.minimumf %t, %old : !t
  %6 = arith.minnumf %t, %old fastmath<nnan> : !t
  return
}

// CHECK-LABEL: func @integers
// CHECK-NEXT: asctile.adds %arg0, %arg1
// CHECK-NEXT: asctile.muls
// CHECK-NEXT: asctile.subs
// CHECK-NEXT: asctile.divs
// CHECK-NEXT: asctile.maxs
// CHECK-NEXT: asctile.mins
// CHECK-NEXT: asctile.shls
// CHECK-NEXT: asctile.shrs
func.func @integers(%t: !w, %x: i32) {
  %s = asctile.splat %x : !w
  %0 = arith.addi %s, %t : !w
  %1 = arith.muli %t, %s : !w
  %2 = arith.subi %t, %s : !w
  %3 = arith.divsi %t, %s : !w
  %4 = arith.maxsi %t, %s : !w
  %5 = arith.minsi %s, %t : !w
  %6 = arith.shli %t, %s : !w
  %7 = arith.shrsi %t, %s : !w
  return
}

// CHECK-LABEL: func @relu
// CHECK-COUNT-2: asctile.relu %arg0
// CHECK-NEXT: asctile.relu %arg1
// CHECK-NEXT: arith.maxnumf
// CHECK-NEXT: %[[MINUS:.*]] = arith.constant -0.0
// CHECK-NEXT: asctile.maxs %arg0, %[[MINUS]]
func.func @relu(%t: !t, %w: !w) {
  %zero = arith.constant dense<0.0> : !t
  %minus = arith.constant dense<-0.0> : !t
  %int = arith.constant dense<0> : !w
  %0 = arith.maximumf %zero, %t : !t
  %1 = arith.maxnumf %t, %zero fastmath<nnan> : !t
  %2 = arith.maxsi %w, %int : !w
  %3 = arith.maxnumf %t, %zero : !t
  %4 = arith.maximumf %t, %minus : !t
  return
}

// CHECK-LABEL: func @comparisons
// CHECK: asctile.cmps LT %arg0, %arg1
// CHECK: asctile.cmps GT %arg0, %arg1
// CHECK: asctile.cmps GE %arg0, %arg1
// CHECK: asctile.cmps EQ %arg0, %arg1
// CHECK: asctile.cmps NE %arg0, %arg1
// EXAMPLE: -asctile-transform-math-ops
func.func @comparisons(%t: !t, %x: f32) {
  %s = asctile.splat %x : !t
  %0 = asctile.cmp LT %t, %s : !t
  %1 = asctile.cmp LT %s, %t : !t
  %2 = arith.cmpf ole, %s, %t : !t
  %3 = asctile.cmp EQ %s, %t : !t
  %4 = arith.cmpf one, %s, %t : !t
  return
}

// CHECK-LABEL: func @left_alone
// CHECK: arith.subf
// CHECK-NEXT: arith.divf
// CHECK-NEXT: arith.minnumf
// CHECK-NEXT: arith.cmpf une
// CHECK-NEXT: arith.maxui
// CHECK-NEXT: arith.cmpi ult
// CHECK-NEXT: arith.shrui
// CHECK-NEXT: arith.addf
func.func @left_alone(%t: !t, %x: f32, %w: !w, %n: i32) {
  %s = asctile.splat %x : !t
  %k = asctile.splat %n : !w
  %0 = arith.subf %s, %t : !t
  %1 = arith.divf %s, %t : !t
  %2 = arith.minnumf %t, %s : !t
  %3 = arith.cmpf une, %t, %s : !t
  %4 = arith.maxui %w, %k : !w
  %5 = arith.cmpi ult, %w, %k : !w
  %6 = arith.shrui %w, %k : !w
  %7 = arith.addf %t, %t : !t
  return
}
