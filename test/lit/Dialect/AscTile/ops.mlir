// Every op prints as it parses, and survives the generic form.
// RUN: tilewright-opt %s | tilewright-opt --mlir-print-op-generic | tilewright-opt | FileCheck %s

!g = tensor<?x96xf32, #asctile.global>
!h = tensor<?x96xf16, #asctile.global>
!t = tensor<8x12xf32, #asctile.local<UB>>
!row = tensor<12xf32, #asctile.local<UB>>
!column = tensor<8xf32, #asctile.local<UB>>
!ints = tensor<8xi32, #asctile.local<UB>>
!l1 = tensor<16x32xf16, #asctile.local<L1>>
!a = tensor<16x32xf16, #asctile.local<L0A>>
!b = tensor<32x16xf16, #asctile.local<L0B>>
!c = tensor<16x16xf32, #asctile.local<L0C>>
!bias = tensor<16xf32, #asctile.local<BT>>

// CHECK-LABEL: func @transfers
func.func @transfers(%p: memref<*xf32, 22>, %i: i32, %w: i64, %x: f32, %k: !ints) {
  // CHECK: asctile.tensor %arg0(%arg1) {disableL2Cache} : memref<*xf32, 22>, tensor<?x96xf32, #asctile.global>
  %g = asctile.tensor %p(%i) {disableL2Cache} : memref<*xf32, 22>, !g
  // CHECK: asctile.tensor %arg0() :
  %static = asctile.tensor %p() : memref<*xf32, 22>, tensor<4xf32, #asctile.global>
  // CHECK: asctile.tensor %arg0(%arg2 : i64) offset(%arg1) strides(%arg2 : i64) :
  %view = asctile.tensor %p(%w : i64) offset(%i) strides(%w : i64) : memref<*xf32, 22>, !g
  // CHECK: asctile.dim %0, 0 : tensor<?x96xf32, #asctile.global>{{$}}
  %n = asctile.dim %g, 0 : !g
  // CHECK: asctile.dim %0, 1 : tensor<?x96xf32, #asctile.global>, i64
  %m = asctile.dim %g, 1 : !g, i64
  // CHECK: asctile.load %0[%arg1, %arg1] : {{.*}}, tensor<8x12xf32, #asctile.local<UB>>
  %0 = asctile.load %g[%i, %i] : !g, !t
  // CHECK: asctile.load %0[%arg2 : i64, %arg1], %arg3 :
  %1 = asctile.load %g[%w : i64, %i], %x : !g, !t
  // CHECK: asctile.load %0[%arg1, %arg1], %arg3, (%arg1, %arg2 : i64) :
  %2 = asctile.load %g[%i, %i], %x, (%i, %w : i64) : !g, !t
  // CHECK: asctile.load %0[%arg1, %arg1], (%arg1) : {{.*}}#asctile.local<auto>
  %3 = asctile.load %g[%i, %i], (%i) : !g, tensor<12xf32, #asctile.local<auto>>
  // CHECK: asctile.store %{{.*}}, %0[%arg1, %arg1] :
  asctile.store %0, %g[%i, %i] : !t, !g
  // CHECK: asctile.store %{{.*}}, %0[%arg1, %arg1], (%arg1, %arg1) :
  asctile.store %0, %g[%i, %i], (%i, %i) : !t, !g
  // CHECK: asctile.get_value %0[%arg1, %arg1] :
  %v = asctile.get_value %g[%i, %i] : !g
  // CHECK: asctile.set_value %{{.*}}, %0[%arg1, %arg1] : f32,
  asctile.set_value %v, %g[%i, %i] : f32, !g
  // CHECK: asctile.atomic_rmw <Max> %
  asctile.atomic_rmw <Max> %0, %g[%i, %i] : !t, !g
  // CHECK: asctile.gather %0[%arg1], %arg4, 0 :
  %4 = asctile.gather %g[%i], %k, 0 : !g, !ints, tensor<8x96xf32, #asctile.local<UB>>
  // CHECK: asctile.gather %0[%arg1], %arg4, %arg1, 0, %arg3 {checkBounds} :
  %5 = asctile.gather %g[%i], %k, %i, 0, %x {checkBounds} : !g, !ints, tensor<8x96xf32, #asctile.local<UB>>
  // CHECK: asctile.scatter %0[%arg1], %arg4, %{{.*}}, %arg1, 0 :
  asctile.scatter %g[%i], %k, %5, %i, 0 : !g, !ints, tensor<8x96xf32, #asctile.local<UB>>
  // CHECK: asctile.sync_all
  asctile.sync_all
  return
}

// CHECK-LABEL: func @arithmetic
func.func @arithmetic(%t: !t, %x: f32, %k: !ints, %n: i32, %row: !row, %half: tensor<4xf16, #asctile.local<UB>>) {
  // CHECK: asctile.adds %arg0, %arg1 :
  %0 = asctile.adds %t, %x : !t
  // CHECK: asctile.shrs %arg2, %arg3 :
  %1 = asctile.shrs %k, %n : !ints
  // CHECK: asctile.cmps LT %arg0, %arg1 :
  %2 = asctile.cmps "LT" %t, %x : !t
  // CHECK: asctile.cmp NE %arg0, %0 :
  %3 = asctile.cmp NE %t, %0 : !t
  // CHECK: asctile.select %3, %arg0, %0 :
  %4 = asctile.select %3, %t, %0 : !t
  // CHECK: asctile.cast <default> %arg2 : {{.*}} to
  %5 = asctile.cast <default> %k : !ints to !column
  // CHECK: asctile.reduce <sum> %arg0 {dims = [1 : i32]} :
  %6 = asctile.reduce <sum> %t {dims = [1 : i32]} : !t, !column
  // CHECK: asctile.reduce_as_1d <max> %arg0 : {{.*}}, f32
  %7 = asctile.reduce_as_1d <max> %t : !t, f32
  // CHECK: asctile.softmax %arg0 count(%arg3) :
  %8 = asctile.softmax %t count(%n) : !t
  // CHECK: asctile.rms_norm %arg0, %arg4, %arg1 : {{.*}}>{{$}}
  %9 = asctile.rms_norm %t, %row, %x : !t, !row
  // CHECK: asctile.rms_norm %arg5, %arg5, %arg1 : {{.*}}>, f32
  %10 = asctile.rms_norm %half, %half, %x : tensor<4xf16, #asctile.local<UB>>, tensor<4xf16, #asctile.local<UB>>, f32
  // CHECK: asctile.layer_norm %arg0, %arg4, %arg4, %arg1 {outputRstd} :
  %11:3 = asctile.layer_norm %t, %row, %row, %x {outputRstd} : !t, !row, !row, !column, !column
  // CHECK: asctile.cumsum %arg0, 1 :
  %12 = asctile.cumsum %t, 1 : !t
  // CHECK: asctile.power %arg0, %arg0 :
  %13 = asctile.power %t, %t : !t
  // CHECK: asctile.bitwise_not %arg2 :
  %14 = asctile.bitwise_not %k : !ints
  return
}

// CHECK-LABEL: func @shapes
func.func @shapes(%t: !t, %x: f32, %k: !ints) {
  // CHECK: asctile.splat %arg1 :
  %0 = asctile.splat %x : !row
  // CHECK: asctile.arange %arg1 :
  %1 = asctile.arange %x : !row
  // CHECK: asctile.empty :
  %2 = asctile.empty : !row
  // CHECK: asctile.broadcast %0 : {{.*}} to
  %3 = asctile.broadcast %0 : !row to !t
  // CHECK: asctile.reshape %arg0 : {{.*}} to
  %4 = asctile.reshape %t : !t to tensor<96xf32, #asctile.local<UB>>
  // CHECK: asctile.transpose %arg0, [1 : i32, 0 : i32] :
  %5 = asctile.transpose %t, [1 : i32, 0 : i32] : !t to tensor<12x8xf32, #asctile.local<UB>>
  // CHECK: asctile.slice %arg0 [0, 1] [1, 2] :
  %6 = asctile.slice %t [0, 1] [1, 2] : !t to tensor<8x6xf32, #asctile.local<UB>>
  // CHECK: asctile.concat %0, %1 :
  %7 = asctile.concat %0, %1 : !row, !row -> tensor<24xf32, #asctile.local<UB>>
  // CHECK: asctile.concat %6, %6 {axis = 1 : i32} :
  %8 = asctile.concat %6, %6 {axis = 1 : i32} : tensor<8x6xf32, #asctile.local<UB>>, tensor<8x6xf32, #asctile.local<UB>> -> !t
  // CHECK: asctile.reindex %arg0, %arg2 :
  %9 = asctile.reindex %t, %k : !t, !ints, !column
  return
}

// CHECK-LABEL: func @cube
func.func @cube(%l1: !l1, %b: !b, %bias: !bias, %h: !h, %i: i32) {
  // CHECK: asctile.copy %arg0[%arg4, %arg4] :
  %a = asctile.copy %l1[%i, %i] : !l1, !a
  // CHECK: asctile.matmul %0, %arg1 : {{.*}} ->
  %0 = asctile.matmul %a, %b : !a, !b -> !c
  // CHECK: asctile.matmul %0, %arg1, %arg2 {hf32} : {{.*}}BT>> ->
  %1 = asctile.matmul %a, %b, %bias {hf32} : !a, !b, !bias -> !c
  // CHECK: asctile.accumulator : tensor
  %2 = asctile.accumulator : !c
  // CHECK: asctile.accumulator %arg2 : {{.*}}BT>>
  %3 = asctile.accumulator %bias : !c, !bias
  // CHECK: asctile.matmul_acc %4, %0, %arg1 :
  asctile.matmul_acc %3, %a, %b : !c, !a, !b
  // CHECK: asctile.store_fixpipe %4, %arg3[%arg4, %arg4] {quantize, relu} :
  asctile.store_fixpipe %3, %h[%i, %i] {quantize, relu} : !c, !h
  // CHECK: asctile.copy_fixpipe %4[%arg4, %arg4] {distrib = #asctile.distrib_mode<split_by_m>} :
  %4 = asctile.copy_fixpipe %3[%i, %i] {distrib = #asctile.distrib_mode<split_by_m>} : !c, tensor<8x16xf32, #asctile.local<UB>>
  return
}

// CHECK-LABEL: func @regions
func.func @regions(%t: !t, %n: i64, %x: f32, %ok: i1) {
  // CHECK: asctile.count_mask %arg1, %arg2 : f32 {
  asctile.count_mask %n, %x : f32 {
    // CHECK: asctile.bitwise_mask %arg1, %arg1 {
    asctile.bitwise_mask %n, %n {
      // CHECK: asctile.assert %arg3, "text" : i1
      asctile.assert %ok, "text" : i1
    }
  }
  // CHECK: asctile.vector_group(%arg0 : tensor<8x12xf32, #asctile.local<UB>>) {
  %0 = asctile.vector_group(%t : !t) {
    // CHECK: asctile.yield %arg0 :
    asctile.yield %t : !t
  } : !t
  // CHECK: asctile.cube_group {
  asctile.cube_group {
    // CHECK: asctile.print ["x = ", "\0A"], %arg2 : f32
    asctile.print ["x = ", "\n"], %x : f32
  }
  // CHECK: asctile.cv_strategy <split_by_n> -> tensor<8x12xf32, #asctile.local<UB>> {
  %1 = asctile.cv_strategy <split_by_n> -> !t {
    // CHECK: asctile.dump_tensor %arg0 :
    asctile.dump_tensor %t : !t
    asctile.yield %t : !t
  }
  return
}
