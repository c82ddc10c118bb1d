// The copy example, stage by stage.

// DEFINE: %{ops} = tilewright-opt %s --enable-arm-streaming="mode=locally enable-za" --convert-vector-to-arm-sme
// DEFINE: %{all} = %{ops} --convert-vector-to-llvm=enable-arm-sme
// RUN: %{ops} | FileCheck %s --check-prefix=OPS
// RUN: %{ops} --convert-vector-to-llvm="enable-arm-sme only=tile_load" | FileCheck %s --check-prefix=LOAD
// RUN: %{ops} --convert-vector-to-llvm="enable-arm-sme only=tile_store" | FileCheck %s --check-prefix=STORE
// RUN: %{all} | FileCheck %s --check-prefix=BOTH
// RUN: %{all} --canonicalize | FileCheck %s --check-prefix=FOLDED --implicit-check-not=arm_sme.cast
// RUN: %{all} --canonicalize --allocate-arm-sme-tiles | FileCheck %s --check-prefix=ALLOCATED
// RUN: %{all} --allocate-arm-sme-tiles | FileCheck %s --check-prefix=LEFT --implicit-check-not=arm_sme.cast

func.func @copy(%mem1: memref<?x?xi32>, %mem2: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %tile = vector.load %mem1[%c0, %c0] : memref<?x?xi32>, vector<[4]x[4]xi32>
  vector.store %tile, %mem2[%c0, %c0] : memref<?x?xi32>, vector<[4]x[4]xi32>
  return
}

// OPS: %[[T:.*]] = arm_sme.tile_load %arg0[%c0, %c0] : memref<?x?xi32>, vector<[4]x[4]xi32>
// OPS: arm_sme.tile_store %[[T]], %arg1[%c0, %c0] : memref<?x?xi32>, vector<[4]x[4]xi32>

// LOAD: %[[ID:.*]] = arm_sme.get_tile_id : i32{{$}}
// LOAD: scf.for
// LOAD: "arm_sme.intr.ld1w.horiz"(%{{.*}}, %{{.*}}, %[[ID]], %{{.*}}) : (vector<[4]xi1>, !llvm.ptr, i32, i32) -> ()
// LOAD: %[[T:.*]] = arm_sme.cast_tile_to_vector %[[ID]] : i32 to vector<[4]x[4]xi32>
// LOAD: arm_sme.tile_store %[[T]]

// STORE: %[[T:.*]] = arm_sme.tile_load
// STORE: %[[ID:.*]] = arm_sme.cast_vector_to_tile %[[T]] : (vector<[4]x[4]xi32>) -> i32
// STORE: scf.for
// STORE: "arm_sme.intr.st1w.horiz"(%{{.*}}, %{{.*}}, %[[ID]], %{{.*}})

// BOTH: %[[FIRST:.*]] = arm_sme.get_tile_id : i32
// BOTH: ld1w.horiz{{.*}} %[[FIRST]],
// BOTH: %[[T:.*]] = arm_sme.cast_tile_to_vector %[[FIRST]]
// BOTH: %[[SECOND:.*]] = arm_sme.cast_vector_to_tile %[[T]]
// BOTH: st1w.horiz{{.*}} %[[SECOND]],

// FOLDED: %[[ID:.*]] = arm_sme.get_tile_id : i32
// FOLDED: ld1w.horiz{{.*}} %[[ID]],
// FOLDED: st1w.horiz{{.*}} %[[ID]],

// ALLOCATED: %[[ID:.*]] = arith.constant 0 : i32
// ALLOCATED: ld1w.horiz{{.*}} %[[ID]],
// ALLOCATED: st1w.horiz{{.*}} %[[ID]],

// LEFT: st1w.horiz
