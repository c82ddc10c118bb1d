// What one stage notes on an op, the next accepts as text.
// RUN: tilewright-opt %s -asctile-lower-storage-types | tilewright-opt -canonicalize \
// RUN:   | FileCheck %s --check-prefix=STORED
// RUN: tilewright-opt %s -tilewright-ascend=debug | tilewright-opt -cse \
// RUN:   | FileCheck %s --check-prefix=LOWERED

// STORED: asctile.dump_tensor {{.*}}asctile.stored_as = ui8
// LOWERED: asctile.simulated_format
func.func @prints(%p: memref<*xui8, 22>, %x: f32) {
  %g = asctile.tensor %p() : memref<*xui8, 22>, tensor<4xui8, #asctile.global>
  asctile.dump_tensor %g : tensor<4xui8, #asctile.global>
  asctile.print ["", "\n"], %x {asctile.formats = [".3e"]} : f32
  return
}
