// RUN: tilewright-opt %s -asctile-split-words -canonicalize -cse | FileCheck %s --check-prefixes=CHECK,C220
// RUN: tilewright-opt %s -tilewright-select-chip=target=ascend950 -asctile-split-words -canonicalize -cse \
// RUN:   | FileCheck %s --check-prefixes=CHECK,C310

!long = tensor<64xi64, #asctile.local<UB>>
!word = tensor<64xi32, #asctile.local<UB>>
!few = tensor<8xi64, #asctile.local<UB>>
!mask = tensor<64xi1, #asctile.local<UB>>

// CHECK-LABEL: func @shift
// C220: %[[LOW:.*]] = asctile.word %arg0
// C220: asctile.word high %arg0
// C220: asctile.shls %[[LOW]]
// C220: asctile.from_words
// C310-NOT: asctile.word
// EXAMPLE: -asctile-split-words -canonicalize
func.func @shift(%x: !long) -> !long {
  %c8 = arith.constant 8 : i64
  %0 = asctile.shls %x, %c8 : !long
  return %0 : !long
}

// CHECK-LABEL: func @chain
// C220-COUNT-4: asctile.word
// C220-NOT: asctile.word
// C220: asctile.from_words
// C220-NEXT: return
func.func @chain(%x: !long, %y: !long) -> !long {
  %0 = arith.addi %x, %y : !long
  %1 = arith.andi %0, %y : !long
  %2 = arith.muli %1, %x : !long
  return %2 : !long
}

// An i64 that is made from words and ends as one never reaches memory.
// CHECK-LABEL: func @widened
// C220-NOT: xi64
// C220: return
func.func @widened(%x: !word, %y: !word) -> !word {
  %0 = asctile.cast <default> %x : !word to !long
  %1 = asctile.cast <default> %y : !word to !long
  %2 = arith.muli %0, %1 : !long
  %3 = asctile.cast <default> %2 : !long to !word
  return %3 : !word
}

// CHECK-LABEL: func @compare
// CHECK: asctile.word high
// CHECK: asctile.cmp LT {{.*}}xi32
func.func @compare(%x: !long, %y: !long) -> !mask {
  %0 = asctile.cmp LT %x, %y : !long
  return %0 : !mask
}

// CHECK-LABEL: func @left_alone
// CHECK-NEXT: arith.addi
// CHECK-NEXT: arith.andi
func.func @left_alone(%x: !few, %y: !long, %z: !long) -> (!few, !long) {
  %0 = arith.addi %x, %x : !few
  %1 = arith.andi %y, %z : !long
  return %0, %1 : !few, !long
}
