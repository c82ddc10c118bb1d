// Buffers, views, scalar accesses, transfers, modes and synchronisation.

#ifndef TILEWRIGHT_DIALECT_ASCENDC_COREOPS_TD
#define TILEWRIGHT_DIALECT_ASCENDC_COREOPS_TD

include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/ViewLikeInterface.td"
include "Dialect/AscendC/AscendCBase.td"

//===----------------------------------------------------------------------===//
// The launch
//===----------------------------------------------------------------------===//

class AscendC_LaunchQueryOp<string mnemonic, string format>
    : AscendC_CallOp<mnemonic, "S", format, [Pure]> {
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def GetBlockIdxOp : AscendC_LaunchQueryOp<"get_block_idx", "AscendC::GetBlockIdx()"> {
  let summary = "The index of this block";
}
def GetBlockNumOp : AscendC_LaunchQueryOp<"get_block_num", "AscendC::GetBlockNum()"> {
  let summary = "The number of blocks launched";
}
def GetSubBlockIdxOp
    : AscendC_LaunchQueryOp<"get_sub_block_idx", "AscendC::GetSubBlockIdx()"> {
  let summary = "The index of this vector core within its block";
}
def GetSubBlockNumOp
    : AscendC_LaunchQueryOp<"get_sub_block_num", "AscendC::GetTaskRatio()"> {
  let summary = "The number of cores of this kind in a block";
}

def CoreRegionOp : AscendC_Op<"core_region", [
    NoRegionArguments, NoTerminator, RecursiveMemoryEffects, SingleBlock]> {
  let summary = "The part of a mixed kernel that one kind of core runs";
  let description = [{
    The function's `ascendc.cv_ratio` attribute, 1 by default, gives the number
    of vector cores in a block.
  }];
  let arguments = (ins AscendC_CoreKindAttr:$kind);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$kind $region attr-dict";
}

//===----------------------------------------------------------------------===//
// On-chip buffers
//===----------------------------------------------------------------------===//

def LocalTensorAutoOp : AscendC_Op<"local_tensor_auto"> {
  let summary = "Allocates a buffer";
  let description = [{
    Each execution gives a buffer of unspecified contents, which lives until
    its last use. With `slots` above 1 it is that many buffers of the result's
    type, `slot_bytes` apart, reached only through `ascendc.slot`. The planner
    sets `address`, in bytes.

    The other attributes are wishes, which the planner grants while memory
    lasts. It may cut the slots down to `min_slots`. An `exclusive` buffer
    shares its bytes with no other of its loop. `bank_offset` is the address
    modulo one row of UB's banks.
  }];
  let arguments = (ins
    DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositive]>, "1">:$slots,
    OptionalAttr<I64Attr>:$slot_bytes,
    OptionalAttr<I64Attr>:$address,
    OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$min_slots,
    UnitAttr:$exclusive,
    OptionalAttr<I64Attr>:$bank_offset);
  let results = (outs Res<AscendC_LocalTensor, "", [MemAlloc]>:$result);
  let builders = [OpBuilder<(ins "LocalTensorType":$type), [{
    $_state.addTypes(type);
  }]>];
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
  let extraClassDeclaration = [{
    /// `slot_bytes`, or else one slot's size rounded up to its memory's alignment.
    int64_t getSlotPitch();
    int64_t getTotalBytes() { return getSlots() * getSlotPitch(); }
  }];
}

class AscendC_ViewOp<string mnemonic, list<Trait> traits = []>
    : AscendC_Op<mnemonic, traits # [Pure, ViewLikeOpInterface]> {
  let results = (outs AscendC_LocalTensor:$result);
  let hasVerifier = 1;
  let extraClassDeclaration = "::mlir::Value getViewSource() { return getSource(); }";
}

def SlotOp : AscendC_ViewOp<"slot", [AllTypesMatch<["source", "result"]>]> {
  let summary = "One slot of an allocation";
  let description = [{ The index is below the allocation's `slots`. }];
  let arguments = (ins AscendC_LocalTensor:$source, AscendC_Int:$index);
  let assemblyFormat =
      "$source `[` $index `:` type($index) `]` attr-dict `:` qualified(type($result))";
}

def RotationOp : AscendC_Op<"rotation"> {
  let summary = "Counts its own executions, modulo a period";
  let description = [{
    The count starts at 0 and runs on from one entry of a loop to the next, so
    slots keep alternating across the iterations of outer loops.
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$period);
  let results = (outs I32:$result);
  let assemblyFormat = "$period attr-dict";
}

def FreeSlotOp : AscendC_CallOp<"free_slot", "S"> {
  let summary = "The lowest slot index that differs from every operand";
  let description = [{
    The first `live` operands are slots in use. The planner drops the others
    when it cuts the allocation's slots.
  }];
  let arguments = (ins Variadic<I32>:$taken, I64Attr:$live);
  let results = (outs I32:$result);
  let assemblyFormat = "`(` $taken `)` attr-dict";
}

def SubIndexOp : AscendC_ViewOp<"sub_index"> {
  let summary = "The part of a buffer from an element on";
  let description = [{
    The result's size bounds what its users touch. At a run-time offset it may
    overhang the source, where they touch nothing.
  }];
  let arguments = (ins AscendC_LocalTensor:$source, AscendC_Int:$offset);
  let assemblyFormat = [{
    $source `[` $offset `:` type($offset) `]` attr-dict
    `:` qualified(type($source)) `to` qualified(type($result))
  }];
  let hasFolder = 1;
}

def LocalTensorReinterpretCastOp : AscendC_ViewOp<"reinterpret_cast"> {
  let summary = "The same bytes as elements of another type";
  let arguments = (ins AscendC_LocalTensor:$source);
  let assemblyFormat =
      "$source attr-dict `:` qualified(type($source)) `to` qualified(type($result))";
  let hasFolder = 1;
}

//===----------------------------------------------------------------------===//
// Global memory
//===----------------------------------------------------------------------===//

def GlobalTensorOp : AscendC_Op<"global_tensor", [Pure, ViewLikeOpInterface]> {
  let summary = "A typed pointer made from a kernel's argument";
  let description = [{ If `bypass_l2` is true, transfers through it do not fill L2. }];
  let arguments = (ins AnyRankedOrUnrankedMemRef:$pointer, Optional<I1>:$bypass_l2);
  let results = (outs AscendC_GlobalTensor:$result);
  let assemblyFormat = [{
    $pointer (`bypass_l2` $bypass_l2^)? attr-dict `:` type($pointer) `to` qualified(type($result))
  }];
  let extraClassDeclaration = "::mlir::Value getViewSource() { return getPointer(); }";
}

def GlobalWindowOp : AscendC_Op<"global_window", [
    AllTypesMatch<["source", "result"]>, AttrSizedOperandSegments, Pure,
    ViewLikeOpInterface]> {
  let summary = "Where a transfer starts, and the window that it stays within";
  let description = [{
    The result points `start` elements past the source. The other operands
    emit nothing: they describe the access for the overlap analysis, in the
    terms of the tile op that it came from. The tensor begins at element `base`
    and has `sizes` and `strides` (none if it is dense). The window has
    `offsets` and `extents`, one for each axis, and is clipped to the tensor.
    With no offsets, the access may lie anywhere behind the pointer.
  }];
  let arguments = (ins AscendC_GlobalTensor:$source, AscendC_Int:$start,
      Optional<AscendC_Int>:$base, Variadic<AscendC_Int>:$sizes,
      Variadic<AscendC_Int>:$strides, Variadic<AscendC_Int>:$offsets,
      DenseI64ArrayAttr:$extents);
  let results = (outs AscendC_GlobalTensor:$result);
  let assemblyFormat = [{
    $source `[` $start `:` type($start) `]`
    (`base` `(` $base^ `:` type($base) `)`)?
    (`sizes` `(` $sizes^ `:` type($sizes) `)`)?
    (`strides` `(` $strides^ `:` type($strides) `)`)?
    (`offsets` `(` $offsets^ `:` type($offsets) `)`)?
    `extents` $extents attr-dict `:` qualified(type($result))
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = "::mlir::Value getViewSource() { return getSource(); }";
}

//===----------------------------------------------------------------------===//
// Scalar accesses
//===----------------------------------------------------------------------===//

def LocalTensorGetValueOp : AscendC_CallOp<"local_tensor.get_value", "S", "$0.GetValue($1)"> {
  let summary = "Reads one element of UB";
  let arguments = (ins Reads<>:$tensor, AscendC_Int:$index);
  let results = (outs AscendC_Scalar:$result);
  let assemblyFormat = "operands attr-dict `:` type(operands) `->` type($result)";
}

def LocalTensorSetValueOp
    : AscendC_CallOp<"local_tensor.set_value", "S", "$0.SetValue($1, $2)"> {
  let summary = "Writes one element of UB";
  let arguments = (ins Writes<>:$tensor, AscendC_Int:$index, AscendC_Scalar:$value);
}

def GlobalTensorGetValueOp : AscendC_CallOp<"global_tensor.get_value", "S", "$0.GetValue(0)"> {
  let summary = "Reads one element of global memory, through the data cache";
  let arguments = (ins Reads<AscendC_GlobalTensor>:$tensor);
  let results = (outs AscendC_Scalar:$result);
  let assemblyFormat = "operands attr-dict `:` type(operands) `->` type($result)";
}

def GlobalTensorSetValueOp
    : AscendC_CallOp<"global_tensor.set_value", "S", "$0.SetValue(0, $1)"> {
  let summary = "Writes one element of global memory, through the data cache";
  let arguments = (ins Writes<AscendC_GlobalTensor>:$tensor, AscendC_Scalar:$value);
}

def ScalarAtomicOp : AscendC_CallOp<"scalar_atomic", "S"> {
  let summary = "Changes one element of global memory, past the data cache";
  let description = [{
    Calls `Atomic` and `function`, on the element seen as `word`, and gives the old
    value.
  }];
  let arguments = (ins StrAttr:$function, TypeAttr:$word, Updates<AscendC_GlobalTensor>:$tensor,
      Variadic<AscendC_Scalar>:$values);
  let results = (outs AscendC_Scalar:$result);
  let assemblyFormat = "$function $word operands attr-dict `:` type(operands) `->` type($result)";
  let hasVerifier = 1;
}

def DataCacheCleanOp : AscendC_CallOp<"data_cache_clean", "S",
    "AscendC::DataCacheCleanAndInvalid<$T0, AscendC::CacheLine::SINGLE_CACHE_LINE>($0)"> {
  let summary = "Writes back and drops the cache line that holds an element";
  let arguments = (ins AscendC_GlobalTensor:$tensor);
}

//===----------------------------------------------------------------------===//
// Transfers
//===----------------------------------------------------------------------===//

def DataCopyPadExtL0Op : AscendC_CallOp<"data_copy_pad_ext_l0", "MTE2"> {
  let summary = "Copies rows of any length from global memory to UB";
  let description = [{
    The source's gap is in bytes, the destination's in blocks. `padding` is
    empty, or the left and right padding in elements and then its value.
  }];
  let arguments = (ins Writes<>:$dst, Reads<AscendC_GlobalTensor>:$src,
      AscendC_Int:$rows, AscendC_Int:$row_bytes, AscendC_Int:$src_gap,
      AscendC_Int:$dst_gap, Variadic<AscendC_Scalar>:$padding);
  let hasVerifier = 1;
}

def DataCopyPadExtL2Op : AscendC_CallOp<"data_copy_pad_ext_l2", "MTE3",
    "AscendC::DataCopyPad($0, $1, AscendC::DataCopyExtParams($2, $3, $4, $5, 0))"> {
  let summary = "Copies rows of any length from UB to global memory";
  let description = [{ The source's gap is in blocks, the destination's in bytes. }];
  let arguments = (ins Writes<AscendC_GlobalTensor>:$dst, Reads<>:$src,
      AscendC_Int:$rows, AscendC_Int:$row_bytes, AscendC_Int:$src_gap,
      AscendC_Int:$dst_gap);
}

// The operands' memories decide the pipe.
class AscendC_CopyOp<string mnemonic, string format = ""> : AscendC_CallOp<mnemonic, "", format> {
  let moreMembers = "Pipe getPipe();";
}

def DataCopyL0Op : AscendC_CopyOp<"data_copy_l0",
    "AscendC::DataCopy($0, $1, AscendC::DataCopyParams($2, $3, $4, $5))"> {
  let summary = "Copies rows of whole blocks";
  let description = [{ The operands' memories decide the pipe and the unit. }];
  let arguments = (ins Writes<AscendC_Tensor>:$dst, Reads<AscendC_Tensor>:$src,
      AscendC_Int:$rows, AscendC_Int:$row_blocks, AscendC_Int:$src_gap,
      AscendC_Int:$dst_gap);
}

def DataCopyL2Op : AscendC_CopyOp<"data_copy_l2"> {
  let summary = "Copies whole blocks, or a row-major matrix into fractals";
  let description = [{
    `params` is a count of elements, or the eight fields of `Nd2NzParams`.
    The operands' memories decide the pipe.
  }];
  let arguments = (ins Writes<AscendC_Tensor>:$dst, Reads<AscendC_Tensor>:$src,
      Variadic<AscendC_Int>:$params);
  let hasVerifier = 1;
}

class AscendC_SetAtomicOp<string mnemonic, string function>
    : AscendC_CallOp<mnemonic, "S", "AscendC::" # function # "<$type>()"> {
  let arguments = (ins TypeAttr:$type);
  let assemblyFormat = "$type attr-dict";
}

def SetAtomicAddOp : AscendC_SetAtomicOp<"set_atomic_add", "SetAtomicAdd"> {
  let summary = "Makes later stores add to global memory";
}
def SetAtomicMaxOp : AscendC_SetAtomicOp<"set_atomic_max", "SetAtomicMax"> {
  let summary = "Makes later stores keep the greater value";
}
def SetAtomicMinOp : AscendC_SetAtomicOp<"set_atomic_min", "SetAtomicMin"> {
  let summary = "Makes later stores keep the lesser value";
}
def SetAtomicNoneOp : AscendC_CallOp<"set_atomic_none", "S", "AscendC::SetAtomicNone()"> {
  let summary = "Makes later stores plain again";
  let assemblyFormat = "attr-dict";
}

//===----------------------------------------------------------------------===//
// Synchronisation
//===----------------------------------------------------------------------===//

class AscendC_FlagOp<string mnemonic> : AscendC_Op<mnemonic> {
  let description = [{
    The flag is number `id` among those that the kernel takes from its `TPipe`
    for this pair of pipes. With a `slot` below `slots` it is `id + slot`.
  }];
  let arguments = (ins AscendC_PipeAttr:$from, AscendC_PipeAttr:$to, I64Attr:$id,
      Optional<AscendC_Int>:$slot, DefaultValuedAttr<I64Attr, "1">:$slots);
  let assemblyFormat = "$from `to` $to $id (`[` $slot^ `:` type($slot) `]`)? attr-dict";
}

def SetFlagOp : AscendC_FlagOp<"set_flag"> {
  let summary = "Raises a flag once the first pipe's earlier work is done";
}
def WaitFlagOp : AscendC_FlagOp<"wait_flag"> {
  let summary = "Stalls the second pipe until a flag is raised, and lowers it";
}

def PipeBarrierOp : AscendC_CallOp<"pipe_barrier", "", "AscendC::PipeBarrier<PIPE_$pipe>()"> {
  let summary = "Lets a pipe's earlier work finish before its later work starts";
  let arguments = (ins AscendC_PipeAttr:$pipe);
  let assemblyFormat = "$pipe attr-dict";
}

def DataSyncBarrierOp : AscendC_CallOp<"data_sync_barrier", "S",
    "AscendC::DataSyncBarrier<AscendC::MemDsbT::DDR>()"> {
  let summary = "Waits for the scalar unit's earlier accesses to global memory";
  let assemblyFormat = "attr-dict";
}

def SyncAllOp : AscendC_CallOp<"sync_all", "ALL", "AscendC::SyncAll<$vector_only>()"> {
  let summary = "Waits until every block's earlier work is done";
  let arguments = (ins BoolAttr:$vector_only);
  let assemblyFormat = "attr-dict";
}

//===----------------------------------------------------------------------===//
// Debugging
//===----------------------------------------------------------------------===//

def PrintfOp : AscendC_CallOp<"printf", "S"> {
  let summary = "Prints scalars by a `printf` format";
  let arguments = (ins StrAttr:$format, Variadic<AscendC_Scalar>:$values);
  let assemblyFormat = "$format (`,` $values^ `:` type($values))? attr-dict";
}

def DumpTensorOp : AscendC_CallOp<"dump_tensor", "S", "AscendC::DumpTensor($0, 0, $1)"> {
  let summary = "Prints the first elements of a tensor";
  let arguments = (ins Updates<AscendC_Tensor>:$tensor, AscendC_Int:$count);
}

def AssertOp : AscendC_CallOp<"assert", "S", "ascendc_assert($0, \\\"%s\\\", $message)"> {
  let summary = "Faults unless a condition holds";
  let arguments = (ins I1:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict";
}

#endif // TILEWRIGHT_DIALECT_ASCENDC_COREOPS_TD
