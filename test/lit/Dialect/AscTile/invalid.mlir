// RUN: tilewright-opt %s -split-input-file -verify-diagnostics

!p = memref<*xf32, 22>
!g = tensor<?xf32, #asctile.global>

func.func @sizes(%p: !p) {
  // expected-error @below {{needs 1 sizes, one for each '?', but got 0}}
  %0 = asctile.tensor %p() : !p, !g
  return
}

// -----

!p = memref<*xf32, 22>
!g2 = tensor<?x?xf32, #asctile.global>

func.func @strides(%p: !p, %n: i32) {
  // expected-error @below {{needs 1 strides, or one more for the last dimension, but got 3}}
  %0 = asctile.tensor %p(%n, %n) strides(%n, %n, %n) : !p, !g2
  return
}

// -----

!g = tensor<?xf32, #asctile.global>

func.func @dim(%g: !g) {
  // expected-error @below {{needs a dimension below the rank, 1, but got 1}}
  %0 = asctile.dim %g, 1 : !g
  return
}

// -----

!g2 = tensor<?x?xf32, #asctile.global>
!m = tensor<16x32xf32, #asctile.local<UB>>

func.func @offsets(%g: !g2, %i: i32) {
  // expected-error @below {{needs 2 offsets, but got 1}}
  %0 = asctile.load %g[%i] : !g2, !m
  return
}

// -----

!g = tensor<?xf32, #asctile.global>
!m = tensor<16x32xf32, #asctile.local<UB>>

func.func @rank(%g: !g, %i: i32) {
  // expected-error @below {{needs a tile of rank at most 1, the tensor's, but got 2}}
  %0 = asctile.load %g[%i] : !g, !m
  return
}

// -----

!g = tensor<?xf32, #asctile.global>
!h = tensor<32xf16, #asctile.local<UB>>

func.func @elements(%g: !g, %h: !h, %i: i32) {
  // expected-error @below {{needs one element type, but got 'f16' and 'f32'}}
  asctile.store %h, %g[%i] : !h, !g
  return
}

// -----

!g2 = tensor<?x?xf32, #asctile.global>
!m = tensor<16x32xf32, #asctile.local<UB>>

func.func @real_rank(%g: !g2, %i: i32) {
  // expected-error @below {{needs a real shape of the tile's rank, 2, but got 1}}
  %0 = asctile.load %g[%i, %i], (%i) : !g2, !m
  return
}

// -----

!g = tensor<?xf32, #asctile.global>
!t = tensor<32xf32, #asctile.local<UB>>

func.func @real_size(%g: !g, %t: !t) {
  %n = arith.constant 33 : i32
  // expected-error @below {{has a real shape of 33, which exceeds the tile's 32}}
  asctile.store %t, %g[%n], (%n) : !t, !g
  return
}

// -----

!g2 = tensor<?x?xf32, #asctile.global>
!m = tensor<16x32xf32, #asctile.local<UB>>

func.func @transpose_dims(%g: !g2, %i: i32) {
  // expected-error @below {{array<i32> that permutes 2 dimensions}}
  %0 = asctile.load %g[%i, %i] {asctile.transpose_dims = array<i32: 1, 1>} : !g2, !m
  return
}

// -----

!gh = tensor<?x?xf16, #asctile.global>
!c = tensor<16x16xf32, #asctile.local<L0C>>

func.func @needs_quantize(%c: !c, %g: !gh, %i: i32) {
  // expected-error @below {{needs 'quantize' to convert 'f32' to 'f16'}}
  asctile.store_fixpipe %c, %g[%i, %i] : !c, !gh
  return
}

// -----

!sq = tensor<16x16xf32, #asctile.local<UB>>
!ch = tensor<16x16xf16, #asctile.local<L0C>>

func.func @quantize_pair(%c: !ch, %i: i32) {
  // expected-error @below {{cannot quantize 'f16' to 'f32'}}
  %0 = asctile.copy_fixpipe %c[%i, %i] {quantize} : !ch, !sq
  return
}

// -----

!g = tensor<?xf32, #asctile.global>
!t = tensor<32xf32, #asctile.local<UB>>

func.func @one_element(%t: !t, %g: !g, %i: i32) {
  // expected-error @below {{needs a scalar or a one-element tile}}
  asctile.set_value %t, %g[%i] : !t, !g
  return
}

// -----

!g2 = tensor<?x?xf32, #asctile.global>
!t = tensor<32xf32, #asctile.local<UB>>
!w = tensor<32xi32, #asctile.local<UB>>

func.func @gather_last(%g: !g2, %w: !w, %i: i32) {
  // expected-error @below {{needs a dimension before the last, but got 1 at rank 2}}
  %0 = asctile.gather %g[%i, %i], %w, 1 : !g2, !w, !t
  return
}

// -----

!t = tensor<32xf32, #asctile.local<UB>>
!h = tensor<32xf16, #asctile.local<UB>>

func.func @never_rounds(%h: !h) {
  // expected-error @below {{does not take the mode 'rint' from 'f16' to 'f32'}}
  %0 = asctile.cast <rint> %h : !h to !t
  return
}

// -----

!t = tensor<32xf32, #asctile.local<UB>>
!bf = tensor<32xbf16, #asctile.local<UB>>

func.func @odd(%t: !t) {
  // expected-error @below {{does not take the mode 'odd' from 'f32' to 'bf16'}}
  %0 = asctile.cast <odd> %t : !t to !bf
  return
}

// -----

!sqh = tensor<16x16xf16, #asctile.local<UB>>
!c = tensor<16x16xf32, #asctile.local<L0C>>

func.func @cast_moves(%c: !c) {
  // expected-error @below {{needs one location, but got L0C and UB}}
  %0 = asctile.cast <default> %c : !c to !sqh
  return
}

// -----

!t = tensor<32xf32, #asctile.local<UB>>
!m = tensor<16x32xf32, #asctile.local<UB>>

func.func @reshape(%m: !m) {
  // expected-error @below {{cannot change the number of elements from 512 to 32}}
  %0 = asctile.reshape %m : !m to !t
  return
}

// -----

!t = tensor<32xf32, #asctile.local<UB>>
!mt = tensor<32x16xf32, #asctile.local<UB>>

func.func @broadcast(%t: !t) {
  // expected-error @below {{cannot broadcast}}
  %0 = asctile.broadcast %t : !t to !mt
  return
}

// -----

!m = tensor<16x32xf32, #asctile.local<UB>>
!sq = tensor<16x16xf32, #asctile.local<UB>>

func.func @slice(%m: !m) {
  // expected-error @below {{cannot take 16 elements from 2 by 2 along dimension 1, whose size is 32}}
  %0 = asctile.slice %m [0, 2] [1, 2] : !m to !sq
  return
}

// -----

!m = tensor<16x32xf32, #asctile.local<UB>>
!mt = tensor<32x16xf32, #asctile.local<UB>>
!sq = tensor<16x16xf32, #asctile.local<UB>>

func.func @concat(%m: !m, %sq: !sq) {
  // expected-error @below {{needs the other dimensions to match}}
  %0 = asctile.concat %m, %sq : !m, !sq -> !mt
  return
}

// -----

!t = tensor<32xf32, #asctile.local<UB>>
!mt = tensor<32x16xf32, #asctile.local<UB>>

func.func @gamma(%mt: !mt, %t: !t, %x: f32) {
  // expected-error @below {{needs rank-1 weights of the row's length, 16}}
  %0 = asctile.rms_norm %mt, %t, %x : !mt, !t
  return
}

// -----

!sq = tensor<16x16xf32, #asctile.local<UB>>

func.func @accumulator() {
  // expected-error @below {{must be in L0C}}
  %0 = asctile.accumulator : !sq
  return
}

// -----

func.func @dynamic_tile(%t: tensor<?xf32, #asctile.local<UB>>) {
  // expected-error @below {{must be tile}}
  %0 = asctile.relu %t : tensor<?xf32, #asctile.local<UB>>
  return
}

// -----

func.func @nested_groups() {
  asctile.cube_group {
    // expected-error @below {{cannot be inside another group}}
    asctile.vector_group {
    }
  }
  return
}

// -----

!t = tensor<32xf32, #asctile.local<UB>>

func.func @yield(%t: !t, %n: i64) {
  asctile.count_mask %n {
    // expected-error @below {{must match the results of 'asctile.count_mask'}}
    asctile.yield %t : !t
  }
  return
}

// -----

!t = tensor<32xf32, #asctile.local<UB>>

func.func @lanes(%t: !t, %n: i64) {
  // expected-error @below {{needs a count, or a high and a low word}}
  %0 = asctile.select_lanes %t[%n, %n, %n] : !t
  return
}
