// The cube core's instructions, and the flags between the cores of a block.

include "Dialect/AscendC/AscendCBase.td"

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

def FillOp : AscendC_CallOp<"fill", "MTE2",
    "AscendC::Fill($0, AscendC::InitConstValueParams<$T0>($1, $2, $3, 0))"> {
  let summary = "Zeroes runs of blocks of a 16-bit tensor in L1, with a gap between them";
  let arguments = (ins Writes<>:$dst, AscendC_Int:$runs, AscendC_Int:$blocks, AscendC_Int:$gap);
}

def LoadDataG2LOp : AscendC_CallOp<"load_data_g2l", "MTE1",
    "AscendC::LoadData($0, $1, AscendC::LoadData2DParams(0, $2, $src_pitch, 0, $dst_gap, false, 0))"> {
  let summary = "Copies a row or a column of fractals from L1 to L0A or L0B";
  let description = [{ The pitch and the gap count fractals. }];
  let arguments = (ins Writes<>:$dst, Reads<>:$src, AscendC_Int:$fractals,
      I64Attr:$src_pitch, I64Attr:$dst_gap);
}

def LoadDataWithTransposeOp : AscendC_CallOp<"load_data_with_transpose", "MTE1",
    "AscendC::LoadDataWithTranspose($0, $1, AscendC::LoadData2dTransposeParams(0, $2, $src_pitch, $dst_gap, $dst_fractal_gap))"> {
  let summary = "Transposes a row or a column of squares from L1 to L0A or L0B";
  let description = [{
    A square is one fractal of 16-bit elements, or else two adjacent ones. The
    source's pitch counts squares. `dst_gap` counts the fractals between the
    first halves of two squares, and `dst_fractal_gap` those between the halves
    of one.
  }];
  let arguments = (ins Writes<>:$dst, Reads<>:$src, AscendC_Int:$squares,
      I64Attr:$src_pitch, I64Attr:$dst_gap, I64Attr:$dst_fractal_gap);
}

def LoadDataG2LV2Op : AscendC_CallOp<"load_data_g2l_v2", "MTE1",
    "AscendC::LoadData($0, $1, AscendC::LoadData2DParamsV2(0, 0, $2, $3, $src_pitch, $dst_pitch, $transpose, 0))"> {
  let summary = "Copies or transposes a rectangle of fractals from L1 to L0A or L0B";
  let description = [{
    `rows` and `columns` count the source's fractals. Each pitch counts the
    fractals from one column of them to the next.
  }];
  let arguments = (ins Writes<>:$dst, Reads<>:$src, AscendC_Int:$rows,
      AscendC_Int:$columns, I64Attr:$src_pitch, I64Attr:$dst_pitch,
      BoolAttr:$transpose);
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

def MmadOp : AscendC_CallOp<"mmad", "M"> {
  let summary = "Multiplies L0A by L0B into L0C";
  let description = [{
    The product is added to zero if `from_zero`, else to the rows of `bias` if
    there is one, else to what `dst` holds. The sizes fix the operands' layouts.
    `k_direction_align` says that rows of f32 in L0A are padded to 16, not 8.
  }];
  let arguments = (ins Updates<>:$dst, Reads<>:$lhs, Reads<>:$rhs, I1:$from_zero,
      Arg<Optional<AscendC_LocalTensor>, "", [MemRead]>:$bias,
      I64Attr:$m, I64Attr:$n, I64Attr:$k,
      UnitAttr:$k_direction_align, UnitAttr:$disable_gemv);
  let assemblyFormat = [{
    $dst `,` $lhs `,` $rhs `,` $from_zero (`,` $bias^)? attr-dict
    `:` qualified(type($dst)) `,` qualified(type($lhs)) `,` qualified(type($rhs))
    (`,` qualified(type($bias))^)?
  }];
}

def SetHF32ModeOp : AscendC_CallOp<"set_hf32_mode", "S"> {
  let summary = "Makes later products round f32 operands toward zero to HF32, or not";
  let arguments = (ins BoolAttr:$enable);
  let assemblyFormat = "$enable attr-dict";
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

def FixpipeOp : AscendC_CallOp<"fixpipe", "FIX"> {
  let summary = "Copies from L0C, with an optional relu and conversion";
  let description = [{
    The result is NZ in L1, and row-major elsewhere. `dst_pitch` is in elements,
    between strips of NZ or between rows. `src_rows` is the source's height with
    its padding. The element types decide the quantisation mode, whose scale is 1.

    In UB the result goes to vector core `sub_block`; with `split_rows`, each of
    the two gets half of the rows.
  }];
  let arguments = (ins Writes<AscendC_Tensor>:$dst, Reads<>:$src, AscendC_Int:$rows,
      AscendC_Int:$columns, AscendC_Int:$dst_pitch, I64Attr:$src_rows, UnitAttr:$relu,
      DefaultValuedAttr<I64Attr, "0">:$sub_block, UnitAttr:$split_rows);
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Flags between the cores of a block
//===----------------------------------------------------------------------===//

class AscendC_CrossCoreOp<string mnemonic, string function>
    : AscendC_Op<mnemonic, [AscendC_ApiCall]> {
  let description = [{
    A flag is a counter. In mode 2 it links the cube core with every vector core
    of its block: a set by the cube core releases them all, and its wait needs a
    set from each. In mode 1 it links the two vector cores. `core` is the kind
    of core that runs the op.
  }];
  let arguments = (ins AscendC_CoreKindAttr:$core, AscendC_PipeAttr:$pipe,
      I64Attr:$id, DefaultValuedAttr<I64Attr, "2">:$mode);
  let assemblyFormat = "$core $pipe $id attr-dict";
  let extraClassDeclaration = [{
    std::string getCallFormat() {
      return "AscendC::}] # function # [{<" + std::to_string(getMode()) +
             ", PIPE_$pipe>($id)";
    }
  }];
}

def CrossCoreSetFlagOp : AscendC_CrossCoreOp<"cross_core_set_flag", "CrossCoreSetFlag"> {
  let summary = "Counts a flag up once a pipe's earlier work is done";
}
def CrossCoreWaitFlagOp : AscendC_CrossCoreOp<"cross_core_wait_flag", "CrossCoreWaitFlag"> {
  let summary = "Stalls a pipe until a flag is above zero, and counts it down";
}
