// DEFINE: %{on950} = tilewright-opt %s -tilewright-select-chip=target=ascend950
// RUN: %{on950} -asctile-partition-cores=cv-ratio=2 -asctile-split-sub-blocks -canonicalize \
// RUN:   -asctile-keep-hand-overs-on-chip | FileCheck %s

// The paths need the chip, and two vector cores.
// RUN: tilewright-opt %s -asctile-partition-cores=cv-ratio=2 -asctile-split-sub-blocks -canonicalize \
// RUN:   -asctile-keep-hand-overs-on-chip | FileCheck %s --check-prefix=NONE
// RUN: %{on950} -asctile-partition-cores -canonicalize -asctile-keep-hand-overs-on-chip \
// RUN:   | FileCheck %s --check-prefix=NONE
// NONE-COUNT-2: {asctile.hand_over}

!p = memref<*xf32, 22>
!g = tensor<?x32xf32, #asctile.global>
!a = tensor<32x32xf32, #asctile.local<L0A>>
!b = tensor<32x32xf32, #asctile.local<L0B>>
!c = tensor<32x32xf32, #asctile.local<L0C>>
!t = tensor<32x32xf32, #asctile.local<UB>>

// CHECK-LABEL: func @direct
// CHECK: {asctile.hand_over, asctile.on_chip_rows = 16 : i64}
// EXAMPLE: -tilewright-select-chip=target=ascend950 -asctile-partition-cores=cv-ratio=2 -asctile-split-sub-blocks -canonicalize -cse -asctile-keep-hand-overs-on-chip
func.func @direct(%p: !p {asctile.noalias}, %q: !p {asctile.noalias}, %n: i32) {
  %c0 = arith.constant 0 : i32
  %in = asctile.tensor %p(%n) : !p, !g
  %out = asctile.tensor %q(%n) : !p, !g
  %a = asctile.load %in[%c0, %c0] : !g, !a
  %b = asctile.load %in[%c0, %c0] : !g, !b
  %product = asctile.matmul %a, %b : !a, !b -> !c
  %t = asctile.copy_fixpipe %product[%c0, %c0] : !c, !t
  %e = math.exp %t : !t
  asctile.store %e, %out[%c0, %c0] : !t, !g
  return
}

// A slot's flags order the vector pipe alone, and a store runs on another.
// CHECK-LABEL: func @stored_as_it_is
// CHECK: {asctile.hand_over}
func.func @stored_as_it_is(%p: !p {asctile.noalias}, %q: !p {asctile.noalias}, %n: i32) {
  %c0 = arith.constant 0 : i32
  %in = asctile.tensor %p(%n) : !p, !g
  %out = asctile.tensor %q(%n) : !p, !g
  %a = asctile.load %in[%c0, %c0] : !g, !a
  %b = asctile.load %in[%c0, %c0] : !g, !b
  %product = asctile.matmul %a, %b : !a, !b -> !c
  %t = asctile.copy_fixpipe %product[%c0, %c0] : !c, !t
  asctile.store %t, %out[%c0, %c0] : !t, !g
  return
}
