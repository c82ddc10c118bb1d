// Follows one loop with three hand-overs through the passes.

// DEFINE: %{partition} = tilewright-opt %s -asctile-partition-cores=cv-ratio=2
// DEFINE: %{pipeline} = %{partition} -asctile-pipeline-cores=cv-depth=3
// DEFINE: %{split} = %{pipeline} -asctile-split-sub-blocks
// RUN: %{partition} | FileCheck %s --check-prefix=PARTITION
// RUN: %{pipeline} | FileCheck %s --check-prefix=PIPELINE
// RUN: %{split} -cse | FileCheck %s --check-prefix=SPLIT
// RUN: %{partition} -asctile-pipeline-cores=cv-depth=1 -asctile-insert-cross-core-sync \
// RUN:   -asctile-separate-cores | FileCheck %s --check-prefix=FLAGS
// RUN: tilewright-opt %s -tilewright-ascend="cv-ratio=2" | FileCheck %s --check-prefix=C220
// RUN: tilewright-opt %s -tilewright-ascend="cv-ratio=2 target=ascend950" | FileCheck %s --check-prefix=C310

!in = tensor<?x32xf16, #asctile.global>
!out = tensor<32x32xf32, #asctile.global>
!l1 = tensor<32x32xf16, #asctile.local<L1>>
!a = tensor<32x32xf16, #asctile.local<L0A>>
!b = tensor<32x32xf16, #asctile.local<L0B>>
!c = tensor<32x32xf32, #asctile.local<L0C>>
!wide = tensor<32x32xf32, #asctile.local<UB>>
!narrow = tensor<32x32xf16, #asctile.local<UB>>
!column = tensor<32x1xf32, #asctile.local<UB>>

// PARTITION: func.func @kernel({{.*}} {ascendc.workspace = 4096 : i64, asctile.noalias}
// PARTITION-SAME: ascendc.cv_ratio = 2
// PARTITION: asctile.store_fixpipe %{{.*}}, %[[SCORES:[0-9]+]][
// PARTITION-NEXT: asctile.load %[[SCORES]][{{.*}} #asctile.local<UB>>
// PARTITION: asctile.store %{{.*}}, %[[WEIGHTS:[0-9]+]][
// PARTITION-NEXT: asctile.load %[[WEIGHTS]][{{.*}} #asctile.local<L1>>

// The load is repeated in both cube stages, and the second works on the previous
// group. The row maxima wait in a stack, and are broadcast only where they are used.
// PIPELINE: tensor<3x32x32xf32, #asctile.global>
// PIPELINE: scf.for {{.*}} step %c3_i32{{.*}} iter_args({{.*}}, %[[OLD:[a-z0-9]+]] = %{{[0-9]+}})
// PIPELINE: scf.for %[[SLOT:.*]] = %{{.*}} to %[[COUNT:[0-9]+]]
// PIPELINE: asctile.load {{.*}} tensor<?x32xf16
// PIPELINE: asctile.store_fixpipe %{{.*}}[%[[SLOT]],
// PIPELINE-NEXT: <CUBE>
// PIPELINE: scf.for {{.*}} to %[[LATE:[0-9]+]]
// PIPELINE: asctile.load {{.*}} tensor<?x32xf16
// PIPELINE: <CUBE>
// PIPELINE: scf.for {{.*}} to %[[COUNT]] step
// PIPELINE: asctile.insert {{.*}} tensor<3x32x1xf32
// PIPELINE: <VECTOR>
// PIPELINE: scf.for {{.*}} to %[[LATE]] step
// PIPELINE: asctile.copy %[[OLD]][
// PIPELINE: asctile.broadcast
// PIPELINE: <VECTOR>

// SPLIT: %[[CORE:.*]] = ascendc.get_sub_block_idx
// SPLIT: arith.muli %[[CORE]], %c16_i32
// SPLIT: iter_args({{.*}}) -> (tensor<16x32xf32, #asctile.local<UB>>, tensor<3x16x1xf32
// SPLIT-NOT: scf.if
// SPLIT: asctile.store {{.*}} tensor<16x32xf32, #asctile.local<UB>>, tensor<32x32xf32, #asctile.global>

// With no stage late, of the three free flags, the answers imply all but the last.
// FLAGS: ascendc.core_region <Cube>
// FLAGS-NOT: cross_core
// FLAGS: asctile.store_fixpipe
// FLAGS-NEXT: cross_core_set_flag <Cube> <FIX> 0
// FLAGS-NOT: cross_core_set
// FLAGS: cross_core_wait_flag <Cube> <MTE2> 1
// FLAGS-NEXT: asctile.load
// FLAGS: cross_core_wait_flag <Cube> <FIX> 3
// FLAGS-NEXT: asctile.store_fixpipe
// FLAGS-NEXT: cross_core_set_flag <Cube> <FIX> 2
// FLAGS: ascendc.core_region <Vector>
// FLAGS: cross_core_set_flag <Vector> <MTE2> 3
// FLAGS-NOT: asctile.matmul
// FLAGS-NOT: pipe_barrier

// C220: func.func @kernel({{.*}}, %arg2: i32{{.*}}, %arg4: memref<*xi8, 22> {ascendc.workspace = 20480 : i64})

// C310-NOT: ascendc.workspace
// C310: ascendc.fixpipe {{.*}} {split_rows, src_rows = 32 : i64} : !ascendc.local_tensor<UB
// C310: ascendc.data_copy_l0 {{.*}} !ascendc.local_tensor<L1, {{.*}} !ascendc.local_tensor<UB
func.func @kernel(%x: memref<*xf16, 22> {asctile.noalias}, %y: memref<*xf32, 22> {asctile.noalias}, %n: i32)
    attributes {ascendc.global} {
  %c0 = arith.constant 0 : i32
  %c32 = arith.constant 32 : i32
  %zeros = arith.constant dense<0.0> : !wide
  %in = asctile.tensor %x(%n) : memref<*xf16, 22>, !in
  %out = asctile.tensor %y() : memref<*xf32, 22>, !out
  %total = scf.for %i = %c0 to %n step %c32 iter_args(%sum = %zeros) -> !wide : i32 {
    %tile = asctile.load %in[%i, %c0] : !in, !l1
    %left = asctile.copy %tile[%c0, %c0] : !l1, !a
    %right = asctile.copy %tile[%c0, %c0] : !l1, !b
    %square = asctile.matmul %left, %right : !a, !b -> !c
    %scores = asctile.copy_fixpipe %square[%c0, %c0] : !c, !wide
    %exp = math.exp %scores : !wide
    %peak = asctile.reduce <max> %exp {dims = [1 : i32]} : !wide, !column
    %peaks = asctile.broadcast %peak : !column to !wide
    %weights = asctile.cast <default> %exp : !wide to !narrow
    %staged = asctile.copy %weights[%c0, %c0] : !narrow, !l1
    %again = asctile.copy %staged[%c0, %c0] : !l1, !a
    %product = asctile.matmul %again, %right : !a, !b -> !c
    %part = asctile.copy_fixpipe %product[%c0, %c0] : !c, !wide
    %scaled = arith.mulf %sum, %peaks : !wide
    %next = arith.addf %scaled, %part : !wide
    scf.yield %next : !wide
  }
  asctile.store %total, %out[%c0, %c0] : !wide, !out
  return
}
