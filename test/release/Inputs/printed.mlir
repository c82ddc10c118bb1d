module {
  func.func @kernel(%a: memref<*xf16, 22>, %b: memref<*xf16, 22>, %k: memref<*xi32, 22>, %product: memref<*xf32, 22>, %rows: memref<*xf32, 22>, %quotients: memref<*xi32, 22>, %n: i32, %divisor: i32) attributes {ascendc.aicore, ascendc.global} {
    %0 = asctile.tensor %a(%n) : memref<*xf16, 22>, tensor<?x40xf16, #asctile.global>
    %1 = asctile.tensor %b() : memref<*xf16, 22>, tensor<40x24xf16, #asctile.global>
    %2 = asctile.accumulator : tensor<32x24xf32, #asctile.local<L0C>>
    %c0_i32 = arith.constant 0 : i32
    %c40_i32 = arith.constant 40 : i32
    %c16_i32 = arith.constant 16 : i32
    scf.for %arg8 = %c0_i32 to %c40_i32 step %c16_i32  : i32 {
      %c0_i32_9 = arith.constant 0 : i32
      %24 = asctile.load %0[%c0_i32_9, %arg8] : tensor<?x40xf16, #asctile.global>, tensor<32x16xf16, #asctile.local<auto>>
      %c0_i32_10 = arith.constant 0 : i32
      %25 = asctile.load %1[%arg8, %c0_i32_10] : tensor<40x24xf16, #asctile.global>, tensor<16x24xf16, #asctile.local<auto>>
      asctile.matmul_acc %2, %24, %25 : tensor<32x24xf32, #asctile.local<L0C>>, tensor<32x16xf16, #asctile.local<auto>>, tensor<16x24xf16, #asctile.local<auto>>
    } {asctile.unroll_factor = 2 : index}
    %cast = tensor.cast %2 : tensor<32x24xf32, #asctile.local<L0C>> to tensor<32x24xf32, #asctile.local<auto>>
    %3 = asctile.relu %cast : tensor<32x24xf32, #asctile.local<auto>>
    %4 = asctile.tensor %product(%n) : memref<*xf32, 22>, tensor<?x24xf32, #asctile.global>
    %c0_i32_0 = arith.constant 0 : i32
    %c0_i32_1 = arith.constant 0 : i32
    asctile.store %3, %4[%c0_i32_0, %c0_i32_1] : tensor<32x24xf32, #asctile.local<auto>>, tensor<?x24xf32, #asctile.global>
    %5 = asctile.tensor %k(%n) : memref<*xi32, 22>, tensor<?xi32, #asctile.global>
    %c0_i32_2 = arith.constant 0 : i32
    %c0_i32_3 = arith.constant 0 : i32
    %6 = asctile.load %5[%c0_i32_2], %c0_i32_3 : tensor<?xi32, #asctile.global>, tensor<32xi32, #asctile.local<auto>>
    %7 = math.absi %6 : tensor<32xi32, #asctile.local<auto>>
    %c0_i32_4 = arith.constant 0 : i32
    %8 = asctile.gather %0[%c0_i32_4], %7, 0 {checkBounds} : tensor<?x40xf16, #asctile.global>, tensor<32xi32, #asctile.local<auto>>, tensor<32x48xf16, #asctile.local<auto>>
    %9 = asctile.slice %8 [0, 0] [1, 1] : tensor<32x48xf16, #asctile.local<auto>> to tensor<32x40xf16, #asctile.local<auto>>
    %10 = asctile.cast <default> %9 : tensor<32x40xf16, #asctile.local<auto>> to tensor<32x40xf32, #asctile.local<auto>>
    %c-1_i32 = arith.constant -1 : i32
    %c100_i64 = arith.constant 100 : i64
    %11 = asctile.count_mask %c100_i64, %c-1_i32 : i32 -> tensor<32x40xf32, #asctile.local<auto>> {
      %24 = arith.addf %10, %10 : tensor<32x40xf32, #asctile.local<auto>>
      asctile.yield %24 : tensor<32x40xf32, #asctile.local<auto>>
    }
    %cst = arith.constant 0.000000e+00 : f32
    %12 = asctile.cmps GT %11, %cst : tensor<32x40xf32, #asctile.local<auto>>
    %13 = asctile.select %12, %11, %10 : tensor<32x40xf32, #asctile.local<auto>>
    %14 = asctile.cumsum %13, 1 : tensor<32x40xf32, #asctile.local<auto>>
    %15 = asctile.tensor %rows(%n) : memref<*xf32, 22>, tensor<?x40xf32, #asctile.global>
    %c0_i32_5 = arith.constant 0 : i32
    %c0_i32_6 = arith.constant 0 : i32
    asctile.store %14, %15[%c0_i32_5, %c0_i32_6] : tensor<32x40xf32, #asctile.local<auto>>, tensor<?x40xf32, #asctile.global>
    %c3_i32 = arith.constant 3 : i32
    %16 = arith.addi %n, %c3_i32 : i32
    %17 = asctile.tensor %quotients(%16) : memref<*xi32, 22>, tensor<?xi32, #asctile.global>
    %18 = asctile.divs %6, %divisor : tensor<32xi32, #asctile.local<auto>>
    %c0_i32_7 = arith.constant 0 : i32
    asctile.store %18, %17[%c0_i32_7] : tensor<32xi32, #asctile.local<auto>>, tensor<?xi32, #asctile.global>
    %c0_i32_8 = arith.constant 0 : i32
    %19 = scf.while (%arg8 = %c0_i32_8) : (i32) -> i32 {
      %24 = arith.muli %arg8, %divisor : i32
      %25 = arith.cmpi slt, %24, %n : i32
      scf.condition(%25) %arg8 : i32
    } do {
    ^bb0(%arg8: i32):
      %c1_i32_9 = arith.constant 1 : i32
      %24 = arith.addi %arg8, %c1_i32_9 : i32
      scf.yield %24 : i32
    }
    %c1_i32 = arith.constant 1 : i32
    %20 = arith.cmpi sgt, %19, %c1_i32 : i32
    scf.if %20 {
      %c-1_i32_9 = arith.constant -1 : i32
      %24 = arith.muli %n, %c-1_i32_9 : i32
      %25 = arith.divsi %24, %divisor : i32
      asctile.set_value %25, %17[%n] : i32, tensor<?xi32, #asctile.global>
      %c-1_i32_10 = arith.constant -1 : i32
      %26 = arith.muli %n, %c-1_i32_10 : i32
      %27 = arith.remsi %26, %divisor : i32
      %c1_i32_11 = arith.constant 1 : i32
      %28 = arith.addi %n, %c1_i32_11 : i32
      asctile.set_value %27, %17[%28] : i32, tensor<?xi32, #asctile.global>
    } else {
    }
    %21 = asctile.reduce_as_1d <sum> %6 : tensor<32xi32, #asctile.local<auto>>, i32
    %22 = arith.addi %21, %19 : i32
    %c2_i32 = arith.constant 2 : i32
    %23 = arith.addi %n, %c2_i32 : i32
    asctile.set_value %22, %17[%23] : i32, tensor<?xi32, #asctile.global>
    return
  }
}
