// Every op prints as it parses, and survives the generic form.
// RUN: tilewright-opt %s | tilewright-opt --mlir-print-op-generic | tilewright-opt | FileCheck %s

!a = tensor<32x64xf16>
!c = tensor<32x32xf32>
!r = tensor<32x1xf32>

// CHECK: "NPU" = #hacc.target_device_spec<#dlti.dl_entry<"L0C_SIZE", 1048576 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>>
// CHECK-SAME: #hivm.module_core_type<MIX>
module attributes {
    dlti.target_system_spec = #dlti.target_system_spec<"NPU" = #hacc.target_device_spec<
        #dlti.dl_entry<"L0C_SIZE", 1048576 : i32>, #dlti.dl_entry<"UB_ALIGN_SIZE", 256 : i32>>>,
    hivm.module_core_type = #hivm.module_core_type<MIX>} {

// CHECK-LABEL: func @cube
func.func @cube(%g: !a, %s: tensor<?x64xf16>, %e: !a, %c0: !c, %o: memref<32x32xf32>,
                %h: memref<32x32xf16>, %z: f16, %i: index, %tail: i1) {
  // CHECK: hivm.hir.load ins(%{{.*}} : tensor<32x64xf16>) outs(%{{.*}} : tensor<32x64xf16>) init_out_buffer = false -> tensor<32x64xf16>
  %a = hivm.hir.load ins(%g : !a) outs(%e : !a) init_out_buffer = false -> !a
  // CHECK: pad_mode = <PadValue> pad_value = %{{.*}} : f16 left_padding_num = %{{.*}} : index init_out_buffer = true init_condition = %{{.*}} : i1 may_implicit_transpose_with_last_axis = false
  %p = hivm.hir.load ins(%s : tensor<?x64xf16>) outs(%e : !a) pad_mode = <PadValue> pad_value = %z : f16 left_padding_num = %i : index init_out_buffer = true init_condition = %tail : i1 may_implicit_transpose_with_last_axis = false -> !a
  // CHECK: hivm.hir.mmadL1 {b_transpose, fixpipe_already_inserted = true} ins({{.*}}) outs({{.*}}) -> tensor<32x32xf32>
  %c = hivm.hir.mmadL1 {b_transpose, fixpipe_already_inserted = true} ins(%a, %p, %tail, %i, %i, %i : !a, !a, i1, index, index, index) outs(%c0 : !c) -> !c
  // CHECK: hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins
  hivm.hir.fixpipe {dma_mode = #hivm.dma_mode<nz2nd>} ins(%c : !c) outs(%o : memref<32x32xf32>)
  // CHECK: hivm.hir.fixpipe {enable_nz2nd, pre_quant = #hivm.fixpipe_pre_quant_mode<F322F16>} ins
  hivm.hir.fixpipe {enable_nz2nd, pre_quant = #hivm.fixpipe_pre_quant_mode<F322F16>} ins(%c : !c) outs(%h : memref<32x32xf16>)
  return
}

// CHECK-LABEL: func @vector
func.func @vector(%c: !c, %t: !c, %u: tensor<32x32xf16>, %v: !r, %f: tensor<32x32xi1>,
                  %x: f32, %o: memref<32x32xf32>) {
  // CHECK: hivm.hir.vadd ins(%{{.*}}, %{{.*}} : tensor<32x32xf32>, f32) outs({{.*}}) -> tensor<32x32xf32>
  %s = hivm.hir.vadd ins(%c, %x : !c, f32) outs(%t : !c) -> !c
  // CHECK: hivm.hir.vexp ins({{.*}} : memref<32x32xf32>) outs({{.*}} : memref<32x32xf32>){{$}}
  hivm.hir.vexp ins(%o : memref<32x32xf32>) outs(%o : memref<32x32xf32>)
  // CHECK: hivm.hir.vcast ins({{.*}}) outs({{.*}}) round_mode = <floor> -> tensor<32x32xf16>
  %h = hivm.hir.vcast ins(%c : !c) outs(%u : tensor<32x32xf16>) round_mode = <floor> -> tensor<32x32xf16>
  // CHECK: hivm.hir.vreduce <sum> ins({{.*}}) outs({{.*}}) reduce_dims = [1] -> tensor<32x1xf32>
  %r = hivm.hir.vreduce <sum> ins(%c : !c) outs(%v : !r) reduce_dims = [1] -> !r
  // CHECK: hivm.hir.vbrc ins({{.*}}) outs({{.*}}) broadcast_dims = [1] -> tensor<32x32xf32>
  %w = hivm.hir.vbrc ins(%r : !r) outs(%t : !c) broadcast_dims = [1] -> !c
  // CHECK: hivm.hir.vbrc ins(%{{.*}} : f32) outs(%{{.*}} : tensor<32x32xf32>) -> tensor<32x32xf32>
  %k = hivm.hir.vbrc ins(%x : f32) outs(%t : !c) -> !c
  // CHECK: hivm.hir.vcmp ins({{.*}}) outs({{.*}}) compare_mode = <lt> -> tensor<32x32xi1>
  %q = hivm.hir.vcmp ins(%c, %w : !c, !c) outs(%f : tensor<32x32xi1>) compare_mode = #hivm.compare_mode<lt> -> tensor<32x32xi1>
  // CHECK: hivm.hir.store ins({{.*}}) outs({{.*}} : memref<32x32xf32>)
  hivm.hir.store ins(%s : !c) outs(%o : memref<32x32xf32>)
  return
}
}
