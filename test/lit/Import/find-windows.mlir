// RUN: tilewright-opt %s -asctile-find-windows -canonicalize -cse | FileCheck %s

!array = tensor<?xf32, #asctile.global>
!line = tensor<64xi32, #asctile.local<auto>>
!lanes = tensor<64xi1, #asctile.local<auto>>
!values = tensor<64xf32, #asctile.local<auto>>
!column = tensor<8x1xi32, #asctile.local<auto>>
!places = tensor<8x64xi32, #asctile.local<auto>>
!mask = tensor<8x64xi1, #asctile.local<auto>>
!tile = tensor<8x64xf32, #asctile.local<auto>>

// CHECK-LABEL: @range
// CHECK: asctile.assert {{.*}} "out of bounds: an offset lies outside the array"
// CHECK: %[[VIEW:.*]] = asctile.tensor %arg0(%{{.*}}) offset(
// CHECK: asctile.load %[[VIEW]][
// EXAMPLE: -asctile-find-windows -canonicalize -cse
func.func @range(%p: memref<*xf32, 22>, %n: i32, %first: i32) -> !values {
  %zero = arith.constant 0 : i32
  %g = asctile.tensor %p(%n) : memref<*xf32, 22>, !array
  %at = asctile.arange %first : !line
  %on = asctile.cmps LT %at, %n : !line
  %t = asctile.load_elements %g[%zero], %at mask(%on : !lanes) : !array, !line, !values
  return %t : !values
}

// CHECK-LABEL: @rows_from_data
// CHECK: asctile.load_elements {{.*}} count({{.*}}) : {{.*}}tensor<8x1xi32
func.func @rows_from_data(%g: !array, %starts: !column, %width: i32) -> !tile {
  %zero = arith.constant 0 : i32
  %line = asctile.arange %zero : !line
  %columns = asctile.broadcast %line : !line to !places
  %rows = asctile.broadcast %starts : !column to !places
  %at = arith.addi %rows, %columns : !places
  %on = asctile.cmps LT %columns, %width : !places
  %t = asctile.load_elements %g[%zero], %at mask(%on : !mask) : !array, !places, !tile
  return %t : !tile
}

// Backwards, a window would not say which lane wins.
// CHECK-LABEL: @unknown_step
// CHECK: scf.if
// CHECK: asctile.store %
// CHECK: } else {
// CHECK: asctile.store_elements
func.func @unknown_step(%p: memref<*xf32, 22>, %n: i32, %step: i32, %t: !values) {
  %zero = arith.constant 0 : i32
  %g = asctile.tensor %p(%n) : memref<*xf32, 22>, !array
  %line = asctile.arange %zero : !line
  %at = asctile.muls %line, %step : !line
  asctile.store_elements %t, %g[%zero], %at : !values, !array, !line
  return
}

// CHECK-LABEL: @left_alone
// CHECK-COUNT-2: asctile.load_elements {{.*}} : {{.*}}tensor<64xi32
func.func @left_alone(%p: memref<*xf32, 22>, %n: i32, %on: !lanes) -> (!values, !values) {
  %zero = arith.constant 0 : i32
  %g = asctile.tensor %p(%n) : memref<*xf32, 22>, !array
  %line = asctile.arange %zero : !line
  %squares = arith.muli %line, %line : !line
  %a = asctile.load_elements %g[%zero], %squares : !array, !line, !values
  %b = asctile.load_elements %g[%zero], %line mask(%on : !lanes) : !array, !line, !values
  return %a, %b : !values, !values
}
