// RUN: tilewright-opt %s -asctile-resolve-locations -asctile-check-legality | FileCheck %s --implicit-check-not=asctile.load

!g = tensor<?x?x?xf16, #asctile.global>
!batch = tensor<2x16x16xf16, #asctile.local<auto>>
!one = tensor<1x16x16xf16, #asctile.local<auto>>
!matrix = tensor<16x16xf16, #asctile.local<auto>>
!rows = tensor<32x16xf16, #asctile.local<auto>>
!b = tensor<16x16xf16, #asctile.local<L0B>>
!square = tensor<16x16xf32, #asctile.local<auto>>
!tall = tensor<32x16xf32, #asctile.local<auto>>

// CHECK-LABEL: func @one_matrix_of_a_batch
// CHECK: %[[ONE:.*]] = arith.constant 1 : i32
// CHECK: %[[NEXT:.*]] = arith.addi %{{.*}}, %[[ONE]]
// CHECK: asctile.load %{{.*}}[%[[NEXT]], {{.*}} tensor<16x16xf16, #asctile.local<L1>>
// CHECK-NOT: asctile.slice
// CHECK: asctile.matmul
func.func @one_matrix_of_a_batch(%g: !g, %i: i32, %b: !b) -> !square {
  %x = asctile.load %g[%i, %i, %i] : !g, !batch
  %s = asctile.slice %x [1, 0, 0] [1, 1, 1] : !batch to !one
  %a = asctile.reshape %s : !one to !matrix
  %c = asctile.matmul %a, %b : !matrix, !b -> !square
  return %c : !square
}

// CHECK-LABEL: func @only_the_factor_is_padded
// CHECK: %[[ZERO:.*]] = arith.constant 0.0
// CHECK: %[[PADDED:.*]] = asctile.load %{{.*}}], %[[ZERO]] : {{.*}}<L1>
// CHECK: %[[PLAIN:.*]] = asctile.load %{{.*}}] : {{.*}}<UB>
// CHECK: asctile.reshape %[[PADDED]]
// CHECK: return %{{.*}}, %[[PLAIN]]
func.func @only_the_factor_is_padded(%g: !g, %i: i32, %b: !b) -> (!tall, !batch) {
  %x = asctile.load %g[%i, %i, %i] : !g, !batch
  %a = asctile.reshape %x : !batch to !rows
  %c = asctile.matmul %a, %b : !rows, !b -> !tall
  return %c, %x : !tall, !batch
}
