// RUN: tilewright-opt %s -native-check-undefined -native-keep-only-checks | FileCheck %s

!p = memref<*xf32, 22>
!g = tensor<?xf32, #asctile.global>
!t = tensor<64xf32, #asctile.local<UB>>

// The check needs the load's place, and none of its data.
// CHECK-LABEL: func @short_load
// CHECK-NOT: {{asctile.load|math.exp|asctile.store}}
// CHECK: asctile.assert %{{.*}}, "uninitialised data
// CHECK-NOT: asctile.store
// EXAMPLE: -native-check-undefined -canonicalize -cse -native-keep-only-checks -canonicalize
func.func @short_load(%x: !p, %y: !p, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  %xs = asctile.tensor %x(%n) : !p, !g
  %ys = asctile.tensor %y(%c64) : !p, !g
  %t = asctile.load %xs[%c0] : !g, !t
  %e = math.exp %t : !t
  asctile.store %e, %ys[%c0] : !t, !g
  return
}

// The size comes from memory, so the write that may set it stays.
// CHECK-LABEL: func @size_from_memory
// CHECK: asctile.set_value
// CHECK: asctile.get_value
// CHECK: asctile.assert
func.func @size_from_memory(%sizes: tensor<4xi32, #asctile.global>, %x: !p, %y: !p, %i: i32) {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  asctile.set_value %i, %sizes[%i] : i32, tensor<4xi32, #asctile.global>
  %n = asctile.get_value %sizes[%c0] : tensor<4xi32, #asctile.global>
  %xs = asctile.tensor %x(%n) : !p, !g
  %ys = asctile.tensor %y(%c64) : !p, !g
  %t = asctile.load %xs[%c0] : !g, !t
  asctile.store %t, %ys[%c0] : !t, !g
  return
}

// CHECK-NOT: @nothing_to_check
func.func @nothing_to_check(%x: !p, %n: i32) {
  %xs = asctile.tensor %x(%n) : !p, !g
  %t = asctile.load %xs[%n] : !g, !t
  asctile.store %t, %xs[%n] : !t, !g
  return
}
