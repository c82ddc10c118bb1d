// The `ascendc` dialect: its types, attributes, interfaces and op classes.

#ifndef TILEWRIGHT_DIALECT_ASCENDC_ASCENDCBASE_TD
#define TILEWRIGHT_DIALECT_ASCENDC_ASCENDCBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "Dialect/AscendC/AscendCEnums.td"
include "Dialect/AscendC/AscendCInterfaces.td"
include "Target/Memory.td"

def AscendC_Dialect : Dialect {
  let name = "ascendc";
  let cppNamespace = "::tilewright::ascendc";
  let summary = "The Ascend C calls that the compiler emits";
  let description = [{
    Where `asctile` has immutable, shaped tiles, this dialect has flat buffers
    that calls read and write. One op is one call of the vendor's API, with the
    vendor's units, and says which pipe runs it and which operands it reads and
    writes. Planning, synchronisation and printing need nothing else, so they
    treat all calls alike.

    Scratch is an ordinary allocation. The dialect holds no call that the
    compiler does not emit, and its syntax may change between releases, except
    that of `get_block_idx`, `get_block_num` and the function attributes
    `ascendc.aicore` and `ascendc.global`.
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

def AscendC_LocalTensor : TypeDef<AscendC_Dialect, "LocalTensor"> {
  let mnemonic = "local_tensor";
  let summary = "a flat run of elements in an on-chip memory";
  let description = [{
    Written `!ascendc.local_tensor<UB, 96xf32>`. A call stays within the size
    of the tensor that it is given, rounded up to a block of 32 bytes.
  }];
  let parameters = (ins "::tilewright::Memory":$memory, "int64_t":$size,
                        "::mlir::Type":$elementType);
  let builders = [
    TypeBuilderWithInferredContext<(ins "::tilewright::Memory":$memory,
        "int64_t":$size, "::mlir::Type":$elementType), [{
      return $_get(elementType.getContext(), memory, size, elementType);
    }]>
  ];
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    int64_t getElementBytes() const {
      return getElementType().getIntOrFloatBitWidth() / 8;
    }
    int64_t getBytes() const { return getSize() * getElementBytes(); }
    /// The elements that a call may touch.
    int64_t getCapacity() const;
  }];
}

def AscendC_GlobalTensor : TypeDef<AscendC_Dialect, "GlobalTensor"> {
  let mnemonic = "global_tensor";
  let summary = "a pointer to elements in global memory";
  let parameters = (ins "::mlir::Type":$elementType);
  let assemblyFormat = "`<` $elementType `>`";
}

// An enum of the vendor's, which prints as `prefix` and the name of its case.
class AscendC_EnumAttr<EnumInfo info, string mnemonic, string prefix>
    : EnumAttr<AscendC_Dialect, info, mnemonic, [AscendC_CppValue]> {
  let assemblyFormat = "`<` $value `>`";
  let extraClassDeclaration = [{
    std::string getCppText() const {
      return "}] # prefix # [{" + stringifyEnum(getValue()).str();
    }
  }];
}

def AscendC_PipeAttr : AscendC_EnumAttr<PipeEnum, "pipe", ""> {
  let constBuilderCall = "::tilewright::ascendc::PipeAttr::get($_builder.getContext(), $0)";
}
def AscendC_CoreKindAttr : AscendC_EnumAttr<CoreKindEnum, "core", "">;
def AscendC_OpcodeAttr : AscendC_EnumAttr<OpcodeEnum, "opcode", "">;
def AscendC_FusedOpcodeAttr : AscendC_EnumAttr<FusedOpcodeEnum, "fused", "">;
def AscendC_MathFunctionAttr : AscendC_EnumAttr<MathFunctionEnum, "function", "">;
def AscendC_ReductionAttr : AscendC_EnumAttr<ReductionEnum, "reduction", "">;
def AscendC_ReducePatternAttr
    : AscendC_EnumAttr<ReducePatternEnum, "pattern", "AscendC::Pattern::Reduce::">;
def AscendC_RoundModeAttr
    : AscendC_EnumAttr<RoundModeEnum, "round_mode", "AscendC::RoundMode::">;
def AscendC_CompareModeAttr
    : AscendC_EnumAttr<CompareModeEnum, "compare_mode", "AscendC::CMPMODE::">;

defvar AscendC_Int = AnySignlessIntegerOrIndex;
def AscendC_Scalar : AnyTypeOf<[AnyInteger, AnyFloat]>;
def AscendC_Tensor : AnyTypeOf<[AscendC_LocalTensor, AscendC_GlobalTensor]>;

class Reads<Type type = AscendC_LocalTensor> : Arg<type, "", [MemRead]>;
class Writes<Type type = AscendC_LocalTensor> : Arg<type, "", [MemWrite]>;
class Updates<Type type = AscendC_LocalTensor> : Arg<type, "", [MemRead, MemWrite]>;

class AscendC_Op<string mnemonic, list<Trait> traits = []>
    : Op<AscendC_Dialect, mnemonic, traits>;

// One call: see `ApiCall`. Without a `format`, C++ defines `getCallFormat`.
// Without a `pipe`, an attribute of that name or `moreMembers` gives `getPipe`.
class AscendC_CallOp<string mnemonic, string pipe, string format = "", list<Trait> traits = []>
    : AscendC_Op<mnemonic, traits # [AscendC_ApiCall]> {
  code moreMembers = "";
  let assemblyFormat = "operands attr-dict `:` type(operands)";
  let extraClassDeclaration =
      !if(!empty(pipe), "", "Pipe getPipe() { return Pipe::" # pipe # "; }\n")
      # "std::string getCallFormat()"
      # !if(!empty(format), ";\n", [{ { return "}] # format # [{"; } }]) # moreMembers;
}

#endif // TILEWRIGHT_DIALECT_ASCENDC_ASCENDCBASE_TD
