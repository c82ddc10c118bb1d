// RUN: tilewright-opt %s -split-input-file -verify-diagnostics

!t = tensor<4x8xf32, #asctile.local<UB>>
!i = tensor<4x8xi32, #asctile.local<UB>>
func.func @axis(%t: !t) {
  // expected-error @+1 {{needs a dimension below the rank, 2, but got 2}}
  %0:2 = asctile.sort %t, 2 : !t to !t, !i
  return
}

// -----

!t = tensor<4x8xf32, #asctile.local<UB>>
!i = tensor<3x8xi32, #asctile.local<UB>>
func.func @unlike_results(%t: !t) {
  // expected-error @+1 {{needs results of one shape}}
  %0:2 = asctile.sort %t, 0 : !t to !t, !i
  return
}

// -----

!i = tensor<8xi32, #asctile.local<UB>>
func.func @longer(%t: !i) {
  // expected-error @+1 {{may be shorter only along the sorted axis}}
  %0 = asctile.sort_by %t, %t : !i, !i to tensor<9xi32, #asctile.local<UB>>
  return
}

// -----

!i = tensor<8xi32, #asctile.local<UB>>
!few = tensor<4xi32, #asctile.local<UB>>
func.func @labels(%t: !i, %labels: !few) {
  // expected-error @+1 {{needs a label for each key}}
  %0 = asctile.sort_by %t, %labels : !i, !few to !few
  return
}

// -----

func.func @word(%x: i32) {
  // expected-error @+1 {{attribute 'word' failed to satisfy constraint}}
  %0 = asctile.philox 4 counter(%x, %x, %x, %x) key(%x, %x) : i32, i32, i32, i32, i32, i32 -> i32
  return
}
