// The ops of the `hivm` dialect.

include "Dialect/HIVM/HIVMAttrs.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def HIVM_Scalar : AnyTypeOf<[AnySignlessInteger, AnyFloat]>;
def HIVM_Shaped
    : AnyTypeOf<[RankedTensorOf<[HIVM_Scalar]>, MemRefOf<[HIVM_Scalar]>],
                "ranked tensor or memref", "::mlir::ShapedType">;
def HIVM_ShapedOrScalar : AnyTypeOf<[HIVM_Shaped, HIVM_Scalar]>;

class HIVM_Op<string mnemonic, list<Trait> traits = []>
    : Op<HIVM_Dialect, "hir." # mnemonic,
         traits # [DestinationStyleOpInterface, MemoryEffectsOpInterface]> {
  let arguments = (ins HIVM_Shaped:$src, HIVM_Shaped:$dst);
  let results = (outs Optional<AnyRankedTensor>:$result);
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() { return getDstMutable(); }
    void getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &effects) {
      getBufferEffects(getDstMutable(), effects);
    }
  }];

  string source = " `ins` `(` $src `:` type($src) `)` ";
  string sources = " `ins` `(` $lhs `,` $rhs `:` type($lhs) `,` type($rhs) `)` ";
  string destination = " `outs` `(` $dst `:` type($dst) `)` ";
  string resultType = " (`->` type($result)^)? ";
  let assemblyFormat = "attr-dict" # source # destination # resultType;
}

def HIVM_LoadOp : HIVM_Op<"load", [AttrSizedOperandSegments]> {
  let summary = "Copies from global memory to the chip";
  let description = [{
    The source may be shorter than the destination. The rest then holds
    `pad_value` if there is one, and is otherwise unspecified.
    `init_out_buffer` and `init_condition` tell when a fill is needed; we fill
    whenever the source is short. `left_padding_num` must be zero to convert.

    ```mlir
    %a = hivm.hir.load ins(%g : memref<32x64xf16>) outs(%e : tensor<32x64xf16>)
        -> tensor<32x64xf16>
    ```
  }];
  let arguments = (ins HIVM_Shaped:$src, HIVM_Shaped:$dst,
      OptionalAttr<HIVM_PadModeAttr>:$pad_mode,
      Optional<HIVM_Scalar>:$pad_value,
      Optional<Index>:$left_padding_num,
      OptionalAttr<BoolAttr>:$init_out_buffer,
      Optional<I1>:$init_condition,
      OptionalAttr<BoolAttr>:$may_implicit_transpose_with_last_axis);
  let assemblyFormat = source # destination # [{
    attr-dict oilist(
      `pad_mode` `=` custom<PadMode>($pad_mode) |
      `pad_value` `=` $pad_value `:` type($pad_value) |
      `left_padding_num` `=` $left_padding_num `:` type($left_padding_num) |
      `init_out_buffer` `=` $init_out_buffer |
      `init_condition` `=` $init_condition `:` type($init_condition) |
      `may_implicit_transpose_with_last_axis` `=`
          $may_implicit_transpose_with_last_axis)
  }] # resultType;
}

def HIVM_StoreOp : HIVM_Op<"store"> {
  let summary = "Copies from UB to global memory";
  let assemblyFormat = source # destination # "attr-dict" # resultType;
}

def HIVM_MmadL1Op : HIVM_Op<"mmadL1"> {
  let summary = "Multiplies two matrices in L1 into L0C";
  let description = [{
    `dst = (clear ? 0 : dst) + a * b`, over the first `real_m`, `real_k` and
    `real_n` elements of each axis. Other elements of the result are
    unspecified. With `a_transpose` the first operand is K x M, and with
    `b_transpose` the second is N x K.

    ```mlir
    %c = hivm.hir.mmadL1 ins(%a, %b, %true, %m, %k, %n
        : !a, !b, i1, index, index, index) outs(%e : !c) -> !c
    ```
  }];
  let arguments = (ins HIVM_Shaped:$a, HIVM_Shaped:$b, I1:$clear,
      Index:$real_m, Index:$real_k, Index:$real_n, HIVM_Shaped:$dst,
      UnitAttr:$a_transpose, UnitAttr:$b_transpose);
  let assemblyFormat = [{
    attr-dict `ins` `(` $a `,` $b `,` $clear `,` $real_m `,` $real_k `,` $real_n
    `:` type($a) `,` type($b) `,` type($clear) `,` type($real_m) `,`
    type($real_k) `,` type($real_n) `)`
  }] # destination # resultType;
}

def HIVM_FixpipeOp : HIVM_Op<"fixpipe"> {
  let summary = "Copies from L0C to row-major global memory";
  let description = [{
    `pre_quant` narrows f32 on the way, to nearest even. `enable_nz2nd` is an
    older spelling of `dma_mode = #hivm.dma_mode<nz2nd>`.
  }];
  let arguments = (ins HIVM_Shaped:$src, HIVM_Shaped:$dst,
      OptionalAttr<HIVM_DmaModeAttr>:$dma_mode, UnitAttr:$enable_nz2nd,
      DefaultValuedOptionalAttr<HIVM_PreQuantModeAttr,
                                "PreQuantMode::NO_QUANT">:$pre_quant);
}

class HIVM_BinaryOp<string mnemonic, string what> : HIVM_Op<mnemonic> {
  let summary = what # ", element by element; an operand may be a scalar";
  let arguments = (ins HIVM_ShapedOrScalar:$lhs, HIVM_ShapedOrScalar:$rhs,
      HIVM_Shaped:$dst);
  let assemblyFormat = "attr-dict" # sources # destination # resultType;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() { return verifyArithmetic(*this); }
  }];
}

def HIVM_VAddOp : HIVM_BinaryOp<"vadd", "Adds">;
def HIVM_VSubOp : HIVM_BinaryOp<"vsub", "Subtracts">;
def HIVM_VMulOp : HIVM_BinaryOp<"vmul", "Multiplies">;
def HIVM_VDivOp : HIVM_BinaryOp<"vdiv", "Divides">;
def HIVM_VMaxOp : HIVM_BinaryOp<"vmax", "Takes the maximum">;

def HIVM_VExpOp : HIVM_Op<"vexp"> {
  let summary = "Raises e to each element";
}

def HIVM_VCastOp : HIVM_Op<"vcast"> {
  let summary = "Converts each element, by default to nearest even";
  let arguments = (ins HIVM_Shaped:$src, HIVM_Shaped:$dst,
      DefaultValuedOptionalAttr<HIVM_RoundModeAttr,
                                "RoundMode::rint">:$round_mode);
  let assemblyFormat = "attr-dict" # source # destination #
      "(`round_mode` `=` $round_mode^)?" # resultType;
}

def HIVM_VReduceOp : HIVM_Op<"vreduce"> {
  let summary = "Reduces the given dimensions to size 1";
  let arguments = (ins HIVM_ReduceKindAttr:$kind, HIVM_Shaped:$src,
      HIVM_Shaped:$dst, DenseI64ArrayAttr:$reduce_dims);
  let assemblyFormat = "attr-dict $kind" # source # destination #
      "`reduce_dims` `=` $reduce_dims" # resultType;
}

def HIVM_VBrcOp : HIVM_Op<"vbrc"> {
  let summary = "Stretches dimensions of size 1, or fills with a scalar";
  let arguments = (ins HIVM_ShapedOrScalar:$src, HIVM_Shaped:$dst,
      DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$broadcast_dims);
  let assemblyFormat = "attr-dict" # source # destination #
      "(`broadcast_dims` `=` $broadcast_dims^)?" # resultType;
}

def HIVM_VCmpOp : HIVM_Op<"vcmp"> {
  let summary = "Compares element by element, giving `i1`";
  let arguments = (ins HIVM_ShapedOrScalar:$lhs, HIVM_ShapedOrScalar:$rhs,
      HIVM_Shaped:$dst,
      DefaultValuedOptionalAttr<HIVM_CompareModeAttr,
                                "CompareMode::eq">:$compare_mode);
  let assemblyFormat = "attr-dict" # sources # destination #
      "(`compare_mode` `=` $compare_mode^)?" # resultType;
}
