// RUN: tilewright-opt %s -asctile-partition-cores -asctile-pipeline-cores=cv-depth=3 -canonicalize -cse | FileCheck %s

!p = memref<*xf32, 22>
!g = tensor<?x32xf32, #asctile.global>
!a = tensor<32x32xf32, #asctile.local<L0A>>
!b = tensor<32x32xf32, #asctile.local<L0B>>
!c = tensor<32x32xf32, #asctile.local<L0C>>
!t = tensor<32x32xf32, #asctile.local<UB>>

// Eight iterations in groups of three, with a slot for each.
// CHECK-LABEL: func @two_stages
// CHECK-SAME: ascendc.workspace = 12288
// CHECK:      %[[SLOTS:.*]] = asctile.tensor {{.*}} {asctile.hand_over} {{.*}} tensor<3x32x32xf32
// CHECK:      scf.for %[[FIRST:.*]] = %c0_i32 to %c8_i32 step %c3_i32
// CHECK-NEXT:   %[[LEFT:.*]] = arith.subi %c8_i32, %[[FIRST]]
// CHECK-NEXT:   %[[COUNT:.*]] = arith.minsi %[[LEFT]], %c3_i32
// CHECK-NEXT:   scf.for %[[SLOT:.*]] = %c0_i32 to %[[COUNT]]
// CHECK:          asctile.matmul
// CHECK-NEXT:     asctile.store_fixpipe %{{.*}}, %[[SLOTS]][%[[SLOT]],
// CHECK-NEXT:   } {hivm.loop_core_type = #hivm.tcore_type<CUBE>}
// CHECK-NEXT:   scf.for %[[SLOT:.*]] = %c0_i32 to %[[COUNT]]
// CHECK:          asctile.load %[[SLOTS]][%[[SLOT]],
// CHECK-NEXT:     asctile.store
// CHECK-NEXT:   } {hivm.loop_core_type = #hivm.tcore_type<VECTOR>}
// EXAMPLE: -asctile-partition-cores -canonicalize -asctile-pipeline-cores -canonicalize -cse
func.func @two_stages(%p: !p {asctile.noalias}, %q: !p {asctile.noalias}) {
  %c0 = arith.constant 0 : i32
  %c32 = arith.constant 32 : i32
  %n = arith.constant 256 : i32
  %in = asctile.tensor %p(%n) : !p, !g
  %out = asctile.tensor %q(%n) : !p, !g
  scf.for %i = %c0 to %n step %c32 : i32 {
    %a = asctile.load %in[%i, %c0] : !g, !a
    %b = asctile.load %in[%c0, %c0] : !g, !b
    %product = asctile.matmul %a, %b : !a, !b -> !c
    %t = asctile.copy_fixpipe %product[%c0, %c0] : !c, !t
    asctile.store %t, %out[%i, %c0] : !t, !g
  }
  return
}

// The cube core reads what the vector core stored in an earlier iteration.
// CHECK-LABEL: func @feedback
// CHECK: tensor<1x32x32xf32
// CHECK-NOT: loop_core_type
func.func @feedback(%p: !p {asctile.noalias}, %q: !p {asctile.noalias}) {
  %c0 = arith.constant 0 : i32
  %c32 = arith.constant 32 : i32
  %n = arith.constant 256 : i32
  %in = asctile.tensor %p(%n) : !p, !g
  %out = asctile.tensor %q(%n) : !p, !g
  scf.for %i = %c0 to %n step %c32 : i32 {
    %a = asctile.load %in[%i, %c0] : !g, !a
    %b = asctile.load %out[%c0, %c0] : !g, !b
    %product = asctile.matmul %a, %b : !a, !b -> !c
    %t = asctile.copy_fixpipe %product[%c0, %c0] : !c, !t
    asctile.store %t, %out[%i, %c0] : !t, !g
  }
  return
}
