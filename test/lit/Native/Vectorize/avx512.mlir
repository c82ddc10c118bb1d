// The code for AVX-512, whether or not this machine has it.

// RUN: tilewright-opt %s -tilewright-import -convert-asctile-to-vector="vector-bits=512 registers=32" \
// RUN:   | FileCheck %s --check-prefix=IR

// `mcpu` names a processor of the host's family. Intel's prefer 256 bits unless the IR insists.
// DEFINE: %{asm} = tilewright compile %s --target cpu --no-alias --emit asm
// DEFINE: %{no-spill} = --implicit-check-not='zmm{{.*}}sp)'
// RUN: %if x86_64 %{ %{asm} --kernel f32 --mcpu=x86-64-v4 | FileCheck %s --check-prefix=SUMS %{no-spill} %}
// RUN: %if x86_64 %{ %{asm} --kernel f32 --mcpu=sapphirerapids | FileCheck %s --check-prefix=SUMS %{no-spill} %}
// RUN: %if x86_64 %{ %{asm} --kernel f32 --mcpu=x86-64-v3 | FileCheck %s --check-prefix=AVX2 --implicit-check-not=zmm %}
// RUN: %if x86_64 %{ %{asm} --kernel bf16 --mcpu=znver4 | FileCheck %s --check-prefix=BF16 %{no-spill} %}
// RUN: %if x86_64 %{ %{asm} --kernel i8 --mcpu=znver4 | FileCheck %s --check-prefix=I8 %{no-spill} %}
// RUN: %if x86_64 %{ %{asm} --kernel one_row --mcpu=x86-64-v4 | FileCheck %s --check-prefix=ROW %}
// RUN: %if x86_64 %{ %{asm} --kernel ragged_exp --mcpu=znver4 \
// RUN:   | FileCheck %s --check-prefix=EXP --implicit-check-not=vcvtneps2bf16 %}

#any = #asctile.local<auto>
!f32s = tensor<64x64xf32, #asctile.global>
!bf16s = tensor<64x64xbf16, #asctile.global>
!i8s = tensor<64x64xi8, #asctile.global>
!i32s = tensor<64x64xi32, #asctile.global>

// The micro-kernel keeps 6 rows by 4 vectors of sums in registers, with no spill.
// IR-LABEL: func @f32
// IR-COUNT-24: vector.fma {{.*}} : vector<16xf32>
// IR-NEXT: scf.yield
// SUMS: vbroadcastss {{.*}}, %zmm
// SUMS-COUNT-24: vfmadd231ps %zmm{{[0-9]+}}, %zmm{{[0-9]+}}, %zmm
// SUMS-NOT: vfmadd
// With half the registers it is 6 by 2, unrolled four times.
// AVX2-COUNT-48: vfmadd231ps %ymm
// AVX2-NOT: vfmadd
func.func @f32(%x: memref<*xf32, 22>, %y: memref<*xf32, 22>) {
  %c0 = arith.constant 0 : i32
  %xs = asctile.tensor %x() : memref<*xf32, 22>, !f32s
  %ys = asctile.tensor %y() : memref<*xf32, 22>, !f32s
  %a = asctile.load %xs[%c0, %c0] : !f32s, tensor<6x64xf32, #any>
  %b = asctile.load %xs[%c0, %c0] : !f32s, tensor<64x64xf32, #any>
  %c = asctile.matmul %a, %b : tensor<6x64xf32, #any>, tensor<64x64xf32, #any> -> tensor<6x64xf32, #any>
  asctile.store %c, %ys[%c0, %c0] : tensor<6x64xf32, #any>, !f32s
  return
}

// The factors are widened as they are packed, even where there is `vdpbf16ps`.
// IR-LABEL: func @bf16
// IR-COUNT-24: vector.fma {{.*}} : vector<16xf32>
// IR-NEXT: scf.yield
// BF16: vpmovzxwd {{.*}}, %zmm
// BF16: vpslld $16, %zmm
// BF16-COUNT-24: vfmadd231ps %zmm
func.func @bf16(%x: memref<*xbf16, 22>, %y: memref<*xf32, 22>) {
  %c0 = arith.constant 0 : i32
  %xs = asctile.tensor %x() : memref<*xbf16, 22>, !bf16s
  %ys = asctile.tensor %y() : memref<*xf32, 22>, !f32s
  %a = asctile.load %xs[%c0, %c0] : !bf16s, tensor<6x64xbf16, #any>
  %b = asctile.load %xs[%c0, %c0] : !bf16s, tensor<64x64xbf16, #any>
  %c = asctile.matmul %a, %b : tensor<6x64xbf16, #any>, tensor<64x64xbf16, #any> -> tensor<6x64xf32, #any>
  asctile.store %c, %ys[%c0, %c0] : tensor<6x64xf32, #any>, !f32s
  return
}

// Likewise where there is VNNI.
// IR-LABEL: func @i8
// IR-COUNT-24: arith.muli {{.*}} : vector<16xi32>
// IR-NOT: arith.muli {{.*}} : vector
// I8: vpmovsxbd {{.*}}, %zmm
// I8-COUNT-24: vpmulld %zmm{{[0-9]+}}, %zmm{{[0-9]+}}, %zmm
// I8-NOT: vpmulld
func.func @i8(%x: memref<*xi8, 22>, %y: memref<*xi32, 22>) {
  %c0 = arith.constant 0 : i32
  %xs = asctile.tensor %x() : memref<*xi8, 22>, !i8s
  %ys = asctile.tensor %y() : memref<*xi32, 22>, !i32s
  %a = asctile.load %xs[%c0, %c0] : !i8s, tensor<6x64xi8, #any>
  %b = asctile.load %xs[%c0, %c0] : !i8s, tensor<64x64xi8, #any>
  %c = asctile.matmul %a, %b : tensor<6x64xi8, #any>, tensor<64x64xi8, #any> -> tensor<6x64xi32, #any>
  asctile.store %c, %ys[%c0, %c0] : tensor<6x64xi32, #any>, !i32s
  return
}

// One row times a transposed matrix is eight dot products at a time.
// IR-LABEL: func @one_row
// IR-COUNT-8: vector.fma {{.*}} : vector<16xf32>
// IR-COUNT-8: vector.reduction <add>, {{.*}} : vector<16xf32> into f32
// ROW-COUNT-8: vfmadd231ps {{.*}}(%{{.*}}), %zmm{{[0-9]+}}, %zmm
func.func @one_row(%x: memref<*xf32, 22> {asctile.noalias}, %y: memref<*xf32, 22> {asctile.noalias}) {
  %c0 = arith.constant 0 : i32
  %xs = asctile.tensor %x() : memref<*xf32, 22>, !f32s
  %ys = asctile.tensor %y() : memref<*xf32, 22>, !f32s
  %a = asctile.load %xs[%c0, %c0] : !f32s, tensor<1x64xf32, #any>
  %w = asctile.load %xs[%c0, %c0] : !f32s, tensor<64x64xf32, #any>
  %b = asctile.transpose %w, [1 : i32, 0 : i32] : tensor<64x64xf32, #any> to tensor<64x64xf32, #any>
  %c = asctile.matmul %a, %b : tensor<1x64xf32, #any>, tensor<64x64xf32, #any> -> tensor<1x64xf32, #any>
  asctile.store %c, %ys[%c0, %c0] : tensor<1x64xf32, #any>, !f32s
  return
}

// Four vectors a step, and the tail under a mask register. The power of two is one
// instruction. The instruction that rounds to bf16 is not used: it flushes subnormals.
// IR-LABEL: func @ragged_exp
// IR: math.exp {{.*}} : vector<64xf32>
// IR: vector.maskedload {{.*}} vector<16xi1>
// IR: math.exp {{.*}} : vector<16xf32>
// EXP-COUNT-4: vscalefps %zmm
// EXP: vmovups {{.*}}, %zmm{{[0-9]+}} {%k{{[1-7]}}} {z}
// EXP: vscalefps %zmm
func.func @ragged_exp(%x: memref<*xf32, 22> {asctile.noalias}, %y: memref<*xbf16, 22> {asctile.noalias}) {
  %c0 = arith.constant 0 : i32
  %xs = asctile.tensor %x() : memref<*xf32, 22>, tensor<203xf32, #asctile.global>
  %ys = asctile.tensor %y() : memref<*xbf16, 22>, tensor<203xbf16, #asctile.global>
  %t = asctile.load %xs[%c0] : tensor<203xf32, #asctile.global>, tensor<203xf32, #any>
  %e = math.exp %t : tensor<203xf32, #any>
  %h = asctile.cast <default> %e : tensor<203xf32, #any> to tensor<203xbf16, #any>
  asctile.store %h, %ys[%c0] : tensor<203xbf16, #any>, tensor<203xbf16, #asctile.global>
  return
}
