// The vector core's instructions, and the library calls built on them.

include "Dialect/AscendC/AscendCBase.td"

class AscendC_VectorOp<string mnemonic, string format = "", list<Trait> traits = []>
    : AscendC_CallOp<mnemonic, "V", format, traits>;

//===----------------------------------------------------------------------===//
// Level 2: a count of contiguous elements
//===----------------------------------------------------------------------===//

class AscendC_Level2<string mnemonic, string opcode, string text, dag inputs>
    : AscendC_VectorOp<mnemonic # "_l2", "", [AscendC_Level2Op]> {
  let summary = text;
  let arguments = !con((ins Writes<>:$dst), inputs, (ins AscendC_Int:$count));
  let moreMembers = "Opcode getOpcode() { return Opcode::" # opcode # "; }";
  let extraClassDefinition = "std::string $cppClass::getCallFormat() { return formatOf(*this); }";
}

class BinaryL2<string mnemonic, string opcode, string text>
    : AscendC_Level2<mnemonic, opcode, text, (ins Reads<>:$src0, Reads<>:$src1)>;
class ScalarL2<string mnemonic, string opcode, string text>
    : AscendC_Level2<mnemonic, opcode, text, (ins Reads<>:$src, AscendC_Scalar:$scalar)>;
class UnaryL2<string mnemonic, string opcode, string text>
    : AscendC_Level2<mnemonic, opcode, text, (ins Reads<>:$src)>;

def AddL2Op : BinaryL2<"add", "Add", "Adds">;
def SubL2Op : BinaryL2<"sub", "Sub", "Subtracts">;
def MulL2Op : BinaryL2<"mul", "Mul", "Multiplies">;
def DivL2Op : BinaryL2<"div", "Div", "Divides">;
def MaxL2Op : BinaryL2<"max", "Max", "Takes the greater, or NaN if either is NaN">;
def MinL2Op : BinaryL2<"min", "Min", "Takes the lesser, or NaN if either is NaN">;
def AndL2Op : BinaryL2<"and", "And", "Bitwise and">;
def OrL2Op : BinaryL2<"or", "Or", "Bitwise or">;

def AddsL2Op : ScalarL2<"adds", "Adds", "Adds a scalar">;
def SubsL2Op : ScalarL2<"subs", "Subs", "Subtracts a scalar">;
def MulsL2Op : ScalarL2<"muls", "Muls", "Multiplies by a scalar">;
def DivsL2Op : ScalarL2<"divs", "Divs", "Divides by a scalar">;
def MaxsL2Op : ScalarL2<"maxs", "Maxs", "Takes the greater of each element and a scalar">;
def MinsL2Op : ScalarL2<"mins", "Mins", "Takes the lesser of each element and a scalar">;
def ShiftLeftL2Op : ScalarL2<"shift_left", "ShiftLeft", "Shifts left by a scalar">;
def ShiftRightL2Op : ScalarL2<"shift_right", "ShiftRight", "Shifts right by a scalar">;

def AbsL2Op : UnaryL2<"abs", "Abs", "Absolute value">;
def ExpL2Op : UnaryL2<"exp", "Exp", "Exponential">;
def LnL2Op : UnaryL2<"ln", "Ln", "Natural logarithm">;
def SqrtL2Op : UnaryL2<"sqrt", "Sqrt", "Square root">;
def RsqrtL2Op : UnaryL2<"rsqrt", "Rsqrt", "Reciprocal square root">;
def ReluL2Op : UnaryL2<"relu", "Relu", "Takes the greater of each element and zero">;
def NotL2Op : UnaryL2<"not", "Not", "Bitwise not">;

def DuplicateL2Op
    : AscendC_Level2<"duplicate", "Duplicate", "Fills with a scalar", (ins AscendC_Scalar:$scalar)>;

def FusedL2Op : AscendC_VectorOp<"fused_l2", "AscendC::$opcode($0, $1, $2, $3)"> {
  let summary = "Adds or subtracts, and applies a function to the result";
  let arguments = (ins Writes<>:$dst, Reads<>:$src0, Reads<>:$src1, AscendC_Int:$count,
      AscendC_FusedOpcodeAttr:$opcode);
  let assemblyFormat = "$opcode operands attr-dict `:` type(operands)";
}

def CastL2Op : AscendC_VectorOp<"cast_l2", "AscendC::Cast($0, $1, $mode, $2)"> {
  let summary = "Converts to the destination's element type";
  let arguments = (ins Writes<>:$dst, Reads<>:$src, AscendC_Int:$count,
      AscendC_RoundModeAttr:$mode);
  let assemblyFormat = "$mode operands attr-dict `:` type(operands)";
}

def SelectL2Op : AscendC_VectorOp<"select_l2",
    "AscendC::Select($0, $1, $2, $3, AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE, $4)"> {
  let summary = "Takes `src0` where a packed bit is set, else `src1`";
  let arguments = (ins Writes<>:$dst, Reads<>:$bits, Reads<>:$src0, Reads<>:$src1,
      AscendC_Int:$count);
}

def GatherL2Op : AscendC_VectorOp<"gather_l2", "AscendC::Gather($0, $1, $2, $3, $4)"> {
  let summary = "Takes the elements at `base` plus each offset, both in bytes";
  let arguments = (ins Writes<>:$dst, Reads<>:$src, Reads<>:$offsets, AscendC_Int:$base,
      AscendC_Int:$count);
}

def CreateVecIndexOp : AscendC_VectorOp<"create_vec_index",
    "AscendC::CreateVecIndex($0, $1, $2)"> {
  let summary = "Counts up from a first value";
  let arguments = (ins Writes<>:$dst, AscendC_Scalar:$first, AscendC_Int:$count);
}

def ReduceL2Op : AscendC_VectorOp<"reduce_l2", "AscendC::Reduce$kind($0, $1, $2, $3)"> {
  let summary = "Reduces elements to the first of the destination";
  let arguments = (ins Writes<>:$dst, Reads<>:$src, Writes<>:$scratch, AscendC_Int:$count,
      AscendC_ReductionAttr:$kind);
  let assemblyFormat = "$kind operands attr-dict `:` type(operands)";
}

//===----------------------------------------------------------------------===//
// Level 0: repeats of eight blocks, with a mask and strides
//===----------------------------------------------------------------------===//

def VectorL0Op : AscendC_VectorOp<"vector_l0", "", [AttrSizedOperandSegments]> {
  let summary = "The level-0 form of an element-wise instruction";
  let description = [{
    `mask` is a count of leading lanes, or the low and high words of a bit set.
    Lanes outside it keep their values. The strides are in blocks, one for the
    destination and one for each source.
  }];
  let arguments = (ins AscendC_OpcodeAttr:$opcode, Writes<>:$dst,
      Arg<Variadic<AscendC_LocalTensor>, "", [MemRead]>:$sources,
      Optional<AscendC_Scalar>:$scalar, Variadic<AscendC_Int>:$mask,
      AscendC_Int:$repeats, DenseI64ArrayAttr:$block_strides,
      DenseI64ArrayAttr:$repeat_strides);
  let assemblyFormat = [{
    $opcode $dst `(` $sources `)` (`scalar` `(` $scalar^ `:` type($scalar) `)`)?
    `mask` `(` $mask `:` type($mask) `)` `repeats` `(` $repeats `:` type($repeats) `)`
    $block_strides $repeat_strides attr-dict `:` type($dst) `(` type($sources) `)`
  }];
  let hasVerifier = 1;
}

def CompareL0Op : AscendC_VectorOp<"compare_l0",
    "AscendC::Compare($0, $1, $2, $mode, $3, $4, AscendC::BinaryRepeatParams(1, 1, 1, 8, 8, 8))"> {
  let summary = "Compares whole repeats, into packed bits";
  let arguments = (ins Writes<>:$dst, Reads<>:$src0, Reads<>:$src1, AscendC_Int:$mask,
      AscendC_Int:$repeats, AscendC_CompareModeAttr:$mode);
  let assemblyFormat = "$mode operands attr-dict `:` type(operands)";
}

def CompareScalarL0Op : AscendC_VectorOp<"compare_scalar_l0",
    "AscendC::CompareScalar($0, $1, $2, $mode, $3, $4, AscendC::UnaryRepeatParams(1, 1, 8, 8))"> {
  let summary = "Compares whole repeats with a scalar, into packed bits";
  let arguments = (ins Writes<>:$dst, Reads<>:$src, AscendC_Scalar:$scalar, AscendC_Int:$mask,
      AscendC_Int:$repeats, AscendC_CompareModeAttr:$mode);
  let assemblyFormat = "$mode operands attr-dict `:` type(operands)";
}

def SelectL0Op : AscendC_VectorOp<"select_l0",
    "AscendC::Select($0, $1, $2, $3, AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE, $4, $5, "
    # "AscendC::BinaryRepeatParams(1, 1, 1, 8, 8, 8))"> {
  let summary = "Takes `src0` where a packed bit is set, else `src1`";
  let arguments = (ins Writes<>:$dst, Reads<>:$bits, Reads<>:$src0, Reads<>:$src1,
      AscendC_Int:$mask, AscendC_Int:$repeats);
}

def BrcbOp : AscendC_VectorOp<"brcb",
    "AscendC::Brcb($0, $1, $2, AscendC::BrcbRepeatParams($block_stride, $repeat_stride))"> {
  let summary = "Fills a block with each of eight elements in a repeat";
  let arguments = (ins Writes<>:$dst, Reads<>:$src, AscendC_Int:$repeats,
      I64Attr:$block_stride, I64Attr:$repeat_stride);
}

def ReduceBlocksOp : AscendC_VectorOp<"reduce_blocks",
    "AscendC::BlockReduce$kind($0, $1, $3, $2, 1, 1, 8)"> {
  let summary = "Reduces each block of whole repeats to one element";
  let arguments = (ins Writes<>:$dst, Reads<>:$src, AscendC_Int:$mask, AscendC_Int:$repeats,
      AscendC_ReductionAttr:$kind);
  let assemblyFormat = "$kind operands attr-dict `:` type(operands)";
}

def TransposeBlocksOp : AscendC_VectorOp<"transpose_blocks"> {
  let summary = "Transposes 16 rows of one block each in a repeat (`TransDataTo5HD`)";
  let description = [{
    Each repeat takes the next block of the same 16 source rows. Pitches are in
    elements of 16 or 32 bits.
  }];
  let arguments = (ins Writes<>:$dst, Reads<>:$src, I64Attr:$repeats, I64Attr:$dst_pitch,
      I64Attr:$src_pitch);
}

//===----------------------------------------------------------------------===//
// Library calls. No operand may overlap another.
//===----------------------------------------------------------------------===//

def MathOp : AscendC_VectorOp<"math"> {
  let summary = "An element-wise function of the math library";
  let arguments = (ins Writes<>:$dst, Reads<>:$src, AscendC_Int:$count,
      Arg<Optional<AscendC_LocalTensor>, "", [MemWrite]>:$scratch,
      AscendC_MathFunctionAttr:$function);
  let assemblyFormat = "$function operands attr-dict `:` type(operands)";
}

def BroadcastOp : AscendC_VectorOp<"broadcast",
    "{ const uint32_t to[] = {$dst_shape}, from[] = {$src_shape}; auto scratch = $2; "
    # "AscendC::Broadcast<$T0, 2, $axis>($0, $1, to, from, scratch); }"> {
  let summary = "Repeats a row or a column into a matrix";
  let arguments = (ins Writes<>:$dst, Reads<>:$src, Writes<>:$scratch,
      DenseI64ArrayAttr:$dst_shape, DenseI64ArrayAttr:$src_shape, I64Attr:$axis);
}

def ReduceOp : AscendC_VectorOp<"reduce",
    "{ const uint32_t shape[] = {$shape}; "
    # "AscendC::Reduce$kind<$T0, $pattern>($0, $1, $2, shape, true); }"> {
  let summary = "Reduces one axis of a matrix whose rows are padded to whole blocks";
  let arguments = (ins Writes<>:$dst, Reads<>:$src, Writes<>:$scratch,
      DenseI64ArrayAttr:$shape, AscendC_ReductionAttr:$kind,
      AscendC_ReducePatternAttr:$pattern);
  let assemblyFormat = "$kind $pattern operands attr-dict `:` type(operands)";
}

def SoftMaxOp : AscendC_VectorOp<"softmax",
    "AscendC::SoftMax<$T0>($0, $1, $2, SoftMaxTiling(), "
    # "AscendC::SoftMaxShapeInfo{$rows, $pitch, $rows, $width})"> {
  let summary = "The softmax of each row";
  let description = [{ Given an empty tiling, the library works out its own. }];
  let arguments = (ins Writes<>:$dst, Reads<>:$src, Writes<>:$scratch, I64Attr:$rows,
      I64Attr:$width, I64Attr:$pitch);
}

def RmsNormOp : AscendC_VectorOp<"rms_norm"> {
  let summary = "Scales each row by `gamma` over its root mean square";
  let description = [{ The library handles `rows_at_once` rows in each of its steps. }];
  let arguments = (ins Writes<>:$dst, Reads<>:$src, Reads<>:$gamma, Writes<>:$scratch,
      AscendC_Scalar:$epsilon, I64Attr:$rows, I64Attr:$width, I64Attr:$pitch,
      I64Attr:$rows_at_once);
}
