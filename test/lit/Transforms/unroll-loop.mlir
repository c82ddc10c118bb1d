// RUN: tilewright-opt %s -asctile-unroll-loop -split-input-file -verify-diagnostics | FileCheck %s --implicit-check-not=unroll_factor
// RUN: tilewright-opt %s -asctile-unroll-loop=annotate -split-input-file -verify-diagnostics | FileCheck %s --check-prefix=MARKED
// RUN: tilewright-opt %s -asctile-unroll-loop -canonicalize -split-input-file -verify-diagnostics | FileCheck %s --check-prefix=FOLDED

!g = tensor<?xf32, #asctile.global>
!t = tensor<32xf32, #asctile.local<UB>>

// CHECK-LABEL: func @whole_multiple
// CHECK: scf.for %[[I:.*]] = %c0_i32 to %c32_i32 step %c2
// CHECK-NEXT: asctile.set_value %arg1, %arg0[%[[I]]]
// CHECK-NEXT: %[[NEXT:.*]] = arith.addi %[[I]], %c1_i32
// CHECK-NEXT: asctile.set_value %arg1, %arg0[%[[NEXT]]]
// CHECK-NEXT: } {asctile.unrolled_by = 2 : i64}
// CHECK-NEXT: return
// MARKED-LABEL: func @whole_multiple
// MARKED: asctile.set_value {{.*}}unroll_iter = 0 : i64
// MARKED: asctile.set_value {{.*}}unroll_iter = 1 : i64
func.func @whole_multiple(%g: !g, %x: f32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c32 = arith.constant 32 : i32
  scf.for %i = %c0 to %c32 step %c1 : i32 {
    asctile.set_value %x, %g[%i] : f32, !g
  } {asctile.unroll_factor = 2 : index}
  return
}

// CHECK-LABEL: func @dynamic
// CHECK: %[[TRIPS:.*]] = arith.maxsi %arg1, %c0
// CHECK: %[[REST:.*]] = arith.remsi %[[TRIPS]], %c3
// CHECK: %[[SPLIT:.*]] = arith.subi %[[TRIPS]], %[[REST]]
// CHECK: %[[MAIN:.*]] = scf.for %{{.*}} = %c0_i32 to %[[SPLIT]] step %c3{{.*}} iter_args(%{{.*}} = %arg2)
// CHECK-COUNT-3: asctile.load {{.*}}unroll_group = 0
// CHECK: %[[LAST:.*]] = scf.for %{{.*}} = %[[SPLIT]] to %arg1 step %c1_i32 iter_args(%{{.*}} = %[[MAIN]])
// CHECK-NEXT: asctile.load %arg0[%{{.*}}] :
// CHECK: return %[[LAST]]
// MARKED-LABEL: func @dynamic
// MARKED: unrolled_by = 3
// MARKED-NOT: unroll_iter
// MARKED: return
// EXAMPLE: -asctile-unroll-loop -canonicalize
func.func @dynamic(%g: !g, %n: i32, %start: !t) -> !t {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %0 = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %start) -> !t : i32 {
    %x = asctile.load %g[%i] {asctile.unroll_group = 0} : !g, !t
    %y = arith.addf %sum, %x : !t
    scf.yield %y : !t
  } {asctile.unroll_factor = 3}
  return %0 : !t
}

// FOLDED-LABEL: func @from_one_to_six
// FOLDED: asctile.print [""
// FOLDED-SAME: %c1_i32
// FOLDED-NEXT: %c2_i32
// FOLDED-NEXT: %c3_i32
// FOLDED-NEXT: scf.for %{{.*}} = %c4_i32 to %c6_i32 step %c1_i32
func.func @from_one_to_six() {
  %c1 = arith.constant 1 : i32
  %c6 = arith.constant 6 : i32
  scf.for %i = %c1 to %c6 step %c1 : i32 {
    asctile.print ["", ""], %i : i32
  } {asctile.unroll_factor = 3}
  return
}

// FOLDED-LABEL: func @by_twos
// FOLDED: asctile.print {{.*}} %c0
// FOLDED-NEXT: asctile.print {{.*}} %c2
// FOLDED-NEXT: asctile.print {{.*}} %c4
// FOLDED-NEXT: return
func.func @by_twos() {
  %c0 = arith.constant 0 : i32
  %c2 = arith.constant 2 : i32
  %c6 = arith.constant 6 : i32
  scf.for %i = %c0 to %c6 step %c2 : i32 {
    asctile.print ["", ""], %i : i32
  } {asctile.unroll_factor = 2}
  return
}

// With the lower bound beyond the upper, both loops end at the upper.
// CHECK-LABEL: func @any_bounds
// CHECK: %[[RUNS:.*]] = arith.cmpi sgt, %arg1, %arg0
// CHECK: %[[REST:.*]] = arith.select %[[RUNS]], %{{.*}}, %c0
// CHECK: %[[EVEN:.*]] = arith.cmpi eq, %[[REST]], %c0
// CHECK: %[[END:.*]] = arith.select %[[EVEN]], %arg1,
// CHECK: %[[SPLIT:.*]] = arith.maxsi %[[END]], %arg0
// CHECK: scf.for %{{.*}} = %arg0 to %[[SPLIT]]
// CHECK: scf.for %{{.*}} = %[[SPLIT]] to %arg1 step %arg2
func.func @any_bounds(%lower: index, %upper: index, %step: index) {
  scf.for %i = %lower to %upper step %step {
    asctile.sync_all
  } {asctile.unroll_factor = 4}
  return
}

// CHECK-LABEL: func @factor_of_one
// CHECK-NEXT: scf.for
// CHECK-NEXT: asctile.sync_all
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @factor_of_one(%n: i32) {
  scf.for %i = %n to %n step %n : i32 {
    asctile.sync_all
  } {asctile.unroll_factor = 1}
  return
}

// -----

func.func @too_large(%lower: i32, %upper: i32, %step: i32) {
  // expected-error @below {{by 1000000 exceeds the limit of 100000 ops}}
  scf.for %i = %lower to %upper step %step : i32 {
    asctile.sync_all
  } {asctile.unroll_factor = 1000000}
  return
}

// -----

func.func @not_a_number(%n: i32) {
  // expected-error @below {{the unroll factor must be an integer, but is "two"}}
  scf.for %i = %n to %n step %n : i32 {
  } {asctile.unroll_factor = "two"}
  return
}
