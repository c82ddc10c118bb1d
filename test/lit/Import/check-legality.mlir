// RUN: tilewright-opt %s -asctile-check-legality -verify-diagnostics

!g2 = tensor<?x?xf32, #asctile.global>
!gh = tensor<?x?xf16, #asctile.global>
!t = tensor<32xf32, #asctile.local<UB>>
!mask = tensor<32xi1, #asctile.local<UB>>
!w = tensor<32xi32, #asctile.local<UB>>
!l = tensor<32xi64, #asctile.local<UB>>
!m = tensor<16x32xf32, #asctile.local<UB>>
!mt = tensor<32x16xf32, #asctile.local<UB>>
!sqh = tensor<16x16xf16, #asctile.local<UB>>
!l1 = tensor<16x16xf16, #asctile.local<L1>>
!a = tensor<16x16xf16, #asctile.local<L0A>>
!b = tensor<16x16xf16, #asctile.local<L0B>>
!c = tensor<16x16xf32, #asctile.local<L0C>>
!ch = tensor<16x16xf16, #asctile.local<L0C>>

func.func @route(%t: !sqh, %i: i32) {
  // expected-error @below {{there is no copy from UB to L0A}}
  %0 = asctile.copy %t[%i, %i] : !sqh, !a
  return
}

func.func @load(%g: !g2, %i: i32) {
  // expected-error @below {{a loaded tile must be in UB or L1 or L0A or L0B or BT, but is in L0C}}
  %0 = asctile.load %g[%i, %i] : !g2, !c
  return
}

func.func @pad(%g: !gh, %i: i32, %pad: f16) {
  // expected-error @below {{a tile in L1 can only be padded with 0}}
  %0 = asctile.load %g[%i, %i], %pad : !gh, !l1
  return
}

func.func @store(%t: !l1, %g: !gh, %i: i32) {
  // expected-error @below {{a stored tile must be in UB or L0C, but is in L1}}
  asctile.store %t, %g[%i, %i] : !l1, !gh
  return
}

func.func @wide_fixpipe(%c: !c, %i: i32) {
  // expected-error @below {{the fixpipe cannot write 'f32' to L1}}
  %0 = asctile.copy_fixpipe %c[%i, %i] : !c, tensor<16x16xf32, #asctile.local<L1>>
  return
}

func.func @swapped(%a: !a, %b: !b) {
  // expected-error @below {{a matmul's left operand must be in L0A, but is in L0B}}
  %0 = asctile.matmul %b, %a : !b, !a -> !c
  return
}

func.func @product_type(%a: !a, %b: !b) {
  // expected-error @below {{a matmul of 'f16' gives f32, not 'f16'}}
  %0 = asctile.matmul %a, %b : !a, !b -> !ch
  return
}

func.func @hf32(%a: !a, %b: !b) {
  // expected-error @below {{hf32 applies to a matmul of f32, not of 'f16'}}
  %0 = asctile.matmul %a, %b {hf32} : !a, !b -> !c
  return
}

// EXAMPLE: -asctile-check-legality
func.func @reduced_shape(%m: !m) {
  // expected-error @below {{reducing [16, 32] along [1] gives [16] or [16, 1], not [32]}}
  %0 = asctile.reduce <sum> %m {dims = [1 : i32]} : !m, !t
  return
}

func.func @reduced_twice(%m: !m) {
  // expected-error @below {{needs distinct dimensions of its [16, 32] tile, but got [0, 0]}}
  %0 = asctile.reduce <sum> %m {dims = [0 : i32, 0 : i32]} : !m, !t
  return
}

func.func @only_parses(%t: !t) {
  // expected-error @below {{the reduction 'mean' is not supported}}
  %0 = asctile.reduce_as_1d <mean> %t : !t, f32
  return
}

func.func @permutation(%m: !m) {
  // expected-error @below {{[1, 1] is not a permutation that takes [16, 32] to [32, 16]}}
  %0 = asctile.transpose %m, [1 : i32, 1 : i32] : !m to !mt
  return
}

func.func @outside_ub(%c: !c) {
  // expected-error @below {{a tile of arith.addf must be in UB, but is in L0C}}
  %0 = arith.addf %c, %c : !c
  return
}

func.func @upstream_op(%w: !w) {
  // expected-error @below {{arith.ceildivsi is not supported on tiles}}
  %0 = arith.ceildivsi %w, %w : !w
  return
}

func.func @conditions(%mask: !mask) {
  // expected-error @below {{arith.addi does not work on a tile of i1}}
  %0 = arith.addi %mask, %mask : !mask
  return
}

func.func @element() {
  // expected-error @below {{a tile cannot hold 'i24'}}
  %0 = asctile.empty : tensor<4xi24, #asctile.local<UB>>
  return
}

func.func @no_location() {
  // expected-error @below {{is neither a global tensor nor a tile}}
  %0 = arith.constant dense<1.0> : tensor<4xf32>
  return
}

func.func @atomic(%t: !l, %g: tensor<?xi64, #asctile.global>, %i: i32) {
  // expected-error @below {{an atomic takes i16, i32, f16, bf16 or f32, not 'i64'}}
  asctile.atomic_rmw <Add> %t, %g[%i] : !l, tensor<?xi64, #asctile.global>
  return
}

func.func @recursive() {
  // expected-error @below {{cannot inline 'recursive': it is recursive, or has no body}}
  func.call @recursive() : () -> ()
  return
}

func.func @legal(%g: !gh, %h: !g2, %m: !m, %i: i32) {
  %0 = asctile.load %g[%i, %i] : !gh, !l1
  %1 = asctile.copy %0[%i, %i] : !l1, !a
  %2 = asctile.load %g[%i, %i] : !gh, !b
  %3 = asctile.matmul %1, %2 : !a, !b -> !c
  asctile.store %3, %h[%i, %i] : !c, !g2
  %4 = asctile.reduce <sum> %m {dims = [0 : i32]} : !m, !t
  return
}
