// RUN: tilewright-opt %s -asctile-choose-vector-forms -canonicalize | FileCheck %s

!words = tensor<32x128xi32, #asctile.local<UB>>
!sums = tensor<32xi32, #asctile.local<UB>>
!rows = tensor<32x128xf32, #asctile.local<UB>>
!pairs = tensor<32x2xf32, #asctile.local<UB>>
!column = tensor<32xf32, #asctile.local<UB>>
!bytes = tensor<32x32xi8, #asctile.local<UB>>
!longs = tensor<3x32xi64, #asctile.local<UB>>
!row = tensor<32xi64, #asctile.local<UB>>

// CHECK-LABEL: func @no_library_call
// CHECK-NEXT: asctile.transpose
// CHECK-NEXT: asctile.reduce <sum> {{.*}}dims = [0 : i32]
// EXAMPLE: -asctile-choose-vector-forms -canonicalize
func.func @no_library_call(%x: !words) -> !sums {
  %0 = asctile.reduce <sum> %x {dims = [1 : i32]} : !words, !sums
  return %0 : !sums
}

// CHECK-LABEL: func @short_rows
// CHECK: asctile.slice {{.*}} [0] [2]
// CHECK: asctile.slice {{.*}} [1] [2]
// CHECK: arith.maximumf
func.func @short_rows(%x: !pairs) -> !column {
  %0 = asctile.reduce <max> %x {dims = [1 : i32]} : !pairs, !column
  return %0 : !column
}

// CHECK-LABEL: func @halves
// CHECK-NOT: asctile.reduce
// CHECK-COUNT-2: arith.addi
func.func @halves(%x: !longs) -> !row {
  %0 = asctile.reduce <sum> %x {dims = [0 : i32]} : !longs, !row
  return %0 : !row
}

// CHECK-LABEL: func @bytes
// CHECK-NEXT: asctile.cast
// CHECK-NEXT: asctile.transpose {{.*}}xf16
// CHECK-NEXT: asctile.cast
func.func @bytes(%x: !bytes) -> !bytes {
  %0 = asctile.transpose %x, [1 : i32, 0 : i32] : !bytes to !bytes
  return %0 : !bytes
}

// CHECK-LABEL: func @left_alone
// CHECK-NEXT: asctile.reduce <sum> %arg0
// CHECK-NEXT: return
func.func @left_alone(%x: !rows) -> !column {
  %0 = asctile.reduce <sum> %x {dims = [1 : i32]} : !rows, !column
  return %0 : !column
}
