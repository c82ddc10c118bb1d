// RUN: tilewright-opt %s -asctile-resolve-locations -asctile-check-legality | FileCheck %s --implicit-check-not=auto

!g2 = tensor<?x?xf32, #asctile.global>
!gh = tensor<?x?xf16, #asctile.global>
!a = tensor<16x16xf16, #asctile.local<L0A>>
!b = tensor<16x16xf16, #asctile.local<L0B>>
!c = tensor<16x16xf32, #asctile.local<L0C>>
!ch = tensor<16x16xf16, #asctile.local<L0C>>
!xh = tensor<16x16xf16, #asctile.local<auto>>
!xf = tensor<16x16xf32, #asctile.local<auto>>

// CHECK-LABEL: func @cube_then_vector
// CHECK: %[[L1:.*]] = asctile.load {{.*}}<L1>
// CHECK: %[[UB:.*]] = asctile.load {{.*}}<UB>
// CHECK: %[[A:.*]] = asctile.copy %[[L1]]{{.*}}<L0A>
// CHECK: %[[B:.*]] = asctile.copy %[[L1]]{{.*}}<L0B>
// CHECK: %[[BT:.*]] = asctile.transpose %[[B]]
// CHECK: %[[C:.*]] = asctile.matmul %[[A]], %[[BT]]{{.*}}<L0C>
// CHECK: %[[OUT:.*]] = asctile.copy %[[C]]{{.*}}<UB>
// CHECK: arith.addf %[[OUT]], %[[OUT]]
// CHECK: arith.negf %[[UB]]
// EXAMPLE: -asctile-resolve-locations
func.func @cube_then_vector(%g: !gh, %i: i32) -> (!xf, !xh) {
  %x = asctile.load %g[%i, %i] : !gh, !xh
  %t = asctile.transpose %x, [1 : i32, 0 : i32] : !xh to !xh
  %c = asctile.matmul %x, %t : !xh, !xh -> !xf
  %0 = arith.addf %c, %c : !xf
  %1 = arith.negf %x : !xh
  return %0, %1 : !xf, !xh
}

// CHECK-LABEL: func @fixpipe_chain
// CHECK-NOT: <UB>
// CHECK: asctile.relu {{.*}}<L0C>
// CHECK: asctile.cast {{.*}}<L0C>
// CHECK: asctile.copy {{.*}}<L0C>{{.*}}<L1>
// CHECK: asctile.store {{.*}}<L0C>
func.func @fixpipe_chain(%a: !a, %b: !b, %g: !g2, %i: i32) {
  %0 = asctile.matmul %a, %b : !a, !b -> !xf
  %1 = asctile.relu %0 : !xf
  %2 = asctile.cast <default> %1 : !xf to !xh
  %3 = asctile.matmul %2, %b : !xh, !b -> !xf
  asctile.store %3, %g[%i, %i] : !xf, !g2
  return
}

// Each read sees the accumulator as it was at that point.
// CHECK-LABEL: func @beyond_the_fixpipe
// CHECK: %[[FIRST:.*]] = asctile.read %0
// CHECK: %[[EARLY:.*]] = asctile.relu %[[FIRST]]
// CHECK: asctile.copy %[[EARLY]]{{.*}}<UB>
// CHECK: asctile.matmul_acc
// CHECK: %[[SECOND:.*]] = asctile.read %0
// CHECK: asctile.copy %[[SECOND]]{{.*}}<UB>
// CHECK: asctile.cast <floor> {{.*}}<UB>
func.func @beyond_the_fixpipe(%a: !a, %b: !b, %g: !g2, %h: !gh, %i: i32) {
  %acc = asctile.accumulator : !c
  %0 = arith.constant 0 : i32
  %1 = asctile.copy %acc[%0, %0] : !c, !xf
  %2 = asctile.relu %1 : !xf
  asctile.matmul_acc %acc, %a, %b : !c, !a, !b
  asctile.store %2, %g[%i, %i] : !xf, !g2
  %3 = asctile.cast <floor> %acc : !c to !ch
  asctile.store %3, %h[%i, %i] : !ch, !gh
  return
}

// CHECK-LABEL: func @carried
// CHECK: arith.constant dense<1.0{{.*}}<UB>
// CHECK: scf.for {{.*}}<UB>
// CHECK: asctile.copy {{.*}}<UB>{{.*}}<L1>
// CHECK: asctile.matmul
// CHECK: asctile.copy {{.*}}<L0C>{{.*}}<UB>
// CHECK-NEXT: scf.yield
func.func @carried(%b: !b, %n: i32) -> !xh {
  %one = arith.constant dense<1.0> : !xh
  %0 = scf.for %i = %n to %n step %n iter_args(%x = %one) -> !xh : i32 {
    %1 = asctile.matmul %x, %b : !xh, !b -> !xf
    %2 = asctile.cast <default> %1 : !xf to !xh
    scf.yield %2 : !xh
  }
  return %0 : !xh
}

!staged = tensor<64x64xf16, #asctile.local<L1>>
!batch = tensor<?x?x?xf16, #asctile.global>

// CHECK-LABEL: func @windows_of_l1
// CHECK-NOT: <UB>
// CHECK: %[[L:.*]] = asctile.load {{.*}}, tensor<16x16xf16, #asctile.local<L1>>
// CHECK: %[[A:.*]] = asctile.copy %arg0[%arg2, %arg3]{{.*}}<L0A>
// CHECK: asctile.transpose %[[A]]
// CHECK: asctile.copy %[[L]]{{.*}}<L0B>
func.func @windows_of_l1(%l1: !staged, %g: !batch, %i: i32, %j: i32) -> !c {
  %0 = asctile.copy %l1[%i, %j] : !staged, !xh
  %1 = asctile.transpose %0, [1 : i32, 0 : i32] : !xh to !xh
  %2 = asctile.load %g[%i, %i, %i] : !batch, tensor<1x16x16xf16, #asctile.local<auto>>
  %3 = asctile.reshape %2 : tensor<1x16x16xf16, #asctile.local<auto>> to !xh
  %4 = asctile.matmul %1, %3 : !xh, !xh -> !c
  return %4 : !c
}

// CHECK-LABEL: func @all_explicit
// CHECK-NEXT: asctile.matmul %arg0, %arg1
// CHECK-NEXT: asctile.store
// CHECK-NEXT: return
func.func @all_explicit(%a: !a, %b: !b, %g: !g2, %i: i32) {
  %0 = asctile.matmul %a, %b : !a, !b -> !c
  asctile.store %0, %g[%i, %i] : !c, !g2
  return
}
