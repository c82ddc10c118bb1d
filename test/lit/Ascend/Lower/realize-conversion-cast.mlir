// RUN: tilewright-opt %s -asclower-realize-conversion-cast | FileCheck %s

!floats = !ascendc.local_tensor<UB, 32xf32>
!halves = !ascendc.local_tensor<UB, 64xf16>
!tile = tensor<32xf32, #asctile.local<UB>>
!matrix = tensor<4x8xf32, #asctile.local<UB>>

// CHECK-LABEL: func @chains_of_two_and_three_fold
// CHECK-NEXT: return %arg0, %arg0
func.func @chains_of_two_and_three_fold(%x: !floats) -> (!floats, !floats) {
  %0 = builtin.unrealized_conversion_cast %x : !floats to !tile
  %1 = builtin.unrealized_conversion_cast %0 : !tile to !floats
  %2 = builtin.unrealized_conversion_cast %0 : !tile to !matrix
  %3 = builtin.unrealized_conversion_cast %2 : !matrix to !floats
  return %1, %3 : !floats, !floats
}

// CHECK-LABEL: func @equal_bytes_are_reinterpreted
// CHECK-NEXT: %[[VIEW:.*]] = ascendc.reinterpret_cast %arg0
// CHECK-NEXT: return %[[VIEW]]
// EXAMPLE: -asclower-realize-conversion-cast
func.func @equal_bytes_are_reinterpreted(%x: !floats) -> !halves {
  %0 = builtin.unrealized_conversion_cast %x : !floats to !tile
  %1 = builtin.unrealized_conversion_cast %0 : !tile to !halves
  return %1 : !halves
}

// CHECK-LABEL: func @booleans_count_packed
// CHECK-NEXT: ascendc.reinterpret_cast %arg0
func.func @booleans_count_packed(%x: !ascendc.local_tensor<UB, 1xi16>) -> !ascendc.local_tensor<UB, 2xi8> {
  %0 = builtin.unrealized_conversion_cast %x : !ascendc.local_tensor<UB, 1xi16> to tensor<12xi1, #asctile.local<UB>>
  %1 = builtin.unrealized_conversion_cast %0 : tensor<12xi1, #asctile.local<UB>> to !ascendc.local_tensor<UB, 2xi8>
  return %1 : !ascendc.local_tensor<UB, 2xi8>
}

// CHECK-LABEL: func @size_memory_and_layout_must_agree
// CHECK-NOT: reinterpret_cast
func.func @size_memory_and_layout_must_agree(%x: !floats)
    -> (!ascendc.local_tensor<UB, 32xf16>, !ascendc.local_tensor<L1, 64xf16>, !halves) {
  %0 = builtin.unrealized_conversion_cast %x : !floats to !tile
  %smaller = builtin.unrealized_conversion_cast %0 : !tile to !ascendc.local_tensor<UB, 32xf16>
  %elsewhere = builtin.unrealized_conversion_cast %0 : !tile to !ascendc.local_tensor<L1, 64xf16>
  %1 = builtin.unrealized_conversion_cast %x : !floats to tensor<4x5xf32, #asctile.local<UB, pitch = 8>>
  %padded = builtin.unrealized_conversion_cast %1 : tensor<4x5xf32, #asctile.local<UB, pitch = 8>> to !halves
  return %smaller, %elsewhere, %padded : !ascendc.local_tensor<UB, 32xf16>, !ascendc.local_tensor<L1, 64xf16>, !halves
}
