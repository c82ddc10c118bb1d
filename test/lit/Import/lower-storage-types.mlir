// RUN: tilewright-opt %s -asctile-lower-storage-types -split-input-file -verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @widens
// CHECK-SAME: memref<*xi8, 22>
// CHECK-NOT: ui8
// CHECK: %[[BITS:.*]] = asctile.load
// CHECK: %[[SIGNED:.*]] = asctile.cast <default> %[[BITS]] {{.*}} to tensor<64xi16,
// CHECK: arith.constant 255 : i16
// CHECK: %[[WIDE:.*]] = arith.andi %[[SIGNED]]
// CHECK: asctile.cast <default> %[[WIDE]] {{.*}} to tensor<64xf32,
// EXAMPLE: -asctile-lower-storage-types
func.func @widens(%image: memref<*xui8, 22>, %at: i32) -> tensor<64xf32, #asctile.local<UB>> {
  %pixels = asctile.tensor %image() : memref<*xui8, 22>, tensor<4096xui8, #asctile.global>
  %bytes = asctile.load %pixels[%at]
      : tensor<4096xui8, #asctile.global>, tensor<64xui8, #asctile.local<UB>>
  %reals = asctile.cast <default> %bytes
      : tensor<64xui8, #asctile.local<UB>> to tensor<64xf32, #asctile.local<UB>>
  return %reals : tensor<64xf32, #asctile.local<UB>>
}

// -----

!bytes = tensor<64xui8, #asctile.local<UB>>
!reals = tensor<64xf32, #asctile.local<UB>>

// CHECK-LABEL: func @saturates
// CHECK: asctile.cast <rint> {{.*}} to tensor<64xi16,
// CHECK: arith.minsi
// CHECK: arith.maxsi
// CHECK: arith.trunci {{.*}} to tensor<64xi8,
func.func @saturates(%reals: !reals) -> !bytes {
  %bytes = asctile.cast <rint> %reals : !reals to !bytes
  return %bytes : !bytes
}

// CHECK-LABEL: func @constant
// CHECK-NEXT: arith.constant dense<[0, 127, -128, -1]> : tensor<4xi8,
func.func @constant() -> tensor<4xui8, #asctile.local<UB>> {
  %table = arith.constant dense<[0, 127, 128, 255]> : tensor<4xui8, #asctile.local<UB>>
  return %table : tensor<4xui8, #asctile.local<UB>>
}

// CHECK-LABEL: func @scalars
// CHECK-NEXT: %[[BITS:.*]] = arith.constant -56 : i8
// CHECK-NEXT: %[[WIDE:.*]] = arith.constant 200 : i16
// CHECK-NEXT: asctile.print {{.*}}, %[[WIDE]] : i16
// CHECK-NEXT: %[[TILE:.*]] = asctile.splat %[[BITS]] : tensor<64xi8,
// CHECK-NEXT: return %[[TILE]]
func.func @scalars() -> tensor<64xi8, #asctile.local<UB>> {
  %bits = arith.constant 200 : i8
  %byte = builtin.unrealized_conversion_cast %bits : i8 to ui8
  asctile.print ["", ""], %byte : ui8
  %tile = asctile.splat %byte : !bytes
  %signed = tensor.bitcast %tile : !bytes to tensor<64xi8, #asctile.local<UB>>
  return %signed : tensor<64xi8, #asctile.local<UB>>
}

// -----

func.func @arithmetic(%x: tensor<64xui8, #asctile.local<UB>>, %least: ui8) {
  // expected-error @+1 {{asctile.maxs does not work on 'ui8', which is only stored and converted; asctile.cast it to i16 first}}
  %y = asctile.maxs %x, %least : tensor<64xui8, #asctile.local<UB>>
  return
}

// -----

func.func @no_dtype() {
  // expected-error @+1 {{'si8' is none of the dtypes i8, i16}}
  %x = asctile.empty : tensor<64xsi8, #asctile.local<UB>>
  return
}

// -----

func.func @unsigned_arithmetic(%x: tensor<64xui32, #asctile.local<UB>>, %one: ui32) {
  // expected-error @+1 {{asctile.adds does not work on 'ui32'; tensor.bitcast it to i32, which the unsigned ops of arith take}}
  %y = asctile.adds %x, %one : tensor<64xui32, #asctile.local<UB>>
  return
}

// -----

// CHECK-LABEL: func @prints_without_sign
// CHECK: asctile.print {{.*}} {asctile.formats = ["", "u"]} : i32, i64
// CHECK: asctile.dump_tensor {{.*}} {asctile.formats = ["u"]}
// CHECK-NEXT: asctile.print ["\0A"]
func.func @prints_without_sign(%i: i32, %word: ui64, %tile: tensor<4xui64, #asctile.local<UB>>) {
  asctile.print ["", " ", ""], %i, %word : i32, ui64
  asctile.dump_tensor %tile : tensor<4xui64, #asctile.local<UB>>
  return
}

// -----

!a = tensor<16x32xf8E4M3FN, #asctile.local<L0A>>
!b = tensor<32x16xf8E5M2, #asctile.local<L0B>>
!c = tensor<16x16xf32, #asctile.local<L0C>>

// CHECK-LABEL: func @widens_factors
// CHECK: %[[ZERO:.*]] = arith.constant 0 : i8
// CHECK: asctile.load {{.*}}], %[[ZERO]] : {{.*}} tensor<16x32xi8, #asctile.local<auto>>
// CHECK: asctile.matmul {{.*}} : tensor<16x32xf16, #asctile.local<auto>>, tensor<32x16xf16,
func.func @widens_factors(%x: tensor<?x?xf8E4M3FN, #asctile.global>,
                          %y: tensor<?x?xf8E5M2, #asctile.global>, %at: i32) -> !c {
  %a = asctile.load %x[%at, %at] : tensor<?x?xf8E4M3FN, #asctile.global>, !a
  %b = asctile.load %y[%at, %at] : tensor<?x?xf8E5M2, #asctile.global>, !b
  %c = asctile.matmul %a, %b : !a, !b -> !c
  return %c : !c
}
