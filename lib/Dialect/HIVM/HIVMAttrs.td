// The `hivm` dialect and its attributes.

#ifndef TILEWRIGHT_DIALECT_HIVM_HIVMATTRS_TD
#define TILEWRIGHT_DIALECT_HIVM_HIVMATTRS_TD

include "mlir/IR/EnumAttr.td"

def HIVM_Dialect : Dialect {
  let name = "hivm";
  let summary = "The cube and vector ops of AscendNPU-IR that loop tiling needs";
  let description = [{
    A small part of AscendNPU-IR's `hivm` dialect, in the same syntax. It is an
    input format: `-tile-cube-vector-loop` works on it directly, and
    `-convert-hivm-to-asctile` turns it into tile IR, which runs on every target.

    Every op writes its `outs` operand. A tensor there gives the op a result,
    and a memref is written in place. Each ranked memref parameter of a function
    is an array of its own, which overlaps no other.
  }];
  let cppNamespace = "::tilewright::hivm";
  let useDefaultAttributePrinterParser = 1;
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::memref::MemRefDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

class HIVM_Enum<string name, string summary, list<EnumCase> cases>
    : I32Enum<name, summary, cases> {
  let cppNamespace = "::tilewright::hivm";
}

class HIVM_EnumAttr<EnumInfo info, string mnemonic>
    : EnumAttr<HIVM_Dialect, info, mnemonic> {
  let assemblyFormat = "`<` $value `>`";
}

def HIVM_CoreType : HIVM_Enum<"CoreType", "the core that runs a loop", [
  I32EnumCase<"Cube", 0, "CUBE">,
  I32EnumCase<"Vector", 1, "VECTOR">]>;
def HIVM_CoreTypeAttr : HIVM_EnumAttr<HIVM_CoreType, "tcore_type">;

def HIVM_ModuleCoreType : HIVM_Enum<"ModuleCoreType", "the cores of a module", [
  I32EnumCase<"AIC", 0>,
  I32EnumCase<"AIV", 1>,
  I32EnumCase<"MIX", 2>]>;
def HIVM_ModuleCoreTypeAttr
    : HIVM_EnumAttr<HIVM_ModuleCoreType, "module_core_type">;

def HIVM_PadMode : HIVM_Enum<"PadMode", "what follows a short load", [
  I32EnumCase<"PadNull", 0>,
  I32EnumCase<"PadValue", 1>]>;
def HIVM_PadModeAttr : HIVM_EnumAttr<HIVM_PadMode, "padmode">;

def HIVM_DmaMode : HIVM_Enum<"DmaMode", "a fixpipe's change of layout", [
  I32EnumCase<"NZ2ND", 0, "nz2nd">]>;
def HIVM_DmaModeAttr : HIVM_EnumAttr<HIVM_DmaMode, "dma_mode">;

def HIVM_PreQuantMode : HIVM_Enum<"PreQuantMode", "a fixpipe's narrowing", [
  I32EnumCase<"None", 0, "NO_QUANT">,
  I32EnumCase<"F322F16", 1>,
  I32EnumCase<"F322BF16", 2>]>;
def HIVM_PreQuantModeAttr
    : HIVM_EnumAttr<HIVM_PreQuantMode, "fixpipe_pre_quant_mode">;

def HIVM_RoundMode : HIVM_Enum<"RoundMode", "how a cast rounds", [
  I32EnumCase<"Rint", 0, "rint">,
  I32EnumCase<"Round", 1, "round">,
  I32EnumCase<"Floor", 2, "floor">,
  I32EnumCase<"Ceil", 3, "ceil">,
  I32EnumCase<"Trunc", 4, "trunc">,
  I32EnumCase<"Odd", 5, "odd">]>;
def HIVM_RoundModeAttr : HIVM_EnumAttr<HIVM_RoundMode, "round_mode">;

def HIVM_ReduceKind : HIVM_Enum<"ReduceKind", "how a reduction combines", [
  I32EnumCase<"Sum", 0, "sum">,
  I32EnumCase<"Prod", 1, "prod">,
  I32EnumCase<"Max", 2, "max">,
  I32EnumCase<"Min", 3, "min">]>;
def HIVM_ReduceKindAttr : HIVM_EnumAttr<HIVM_ReduceKind, "reduce_op">;

def HIVM_CompareMode : HIVM_Enum<"CompareMode", "a comparison", [
  I32EnumCase<"EQ", 0, "eq">,
  I32EnumCase<"NE", 1, "ne">,
  I32EnumCase<"LT", 2, "lt">,
  I32EnumCase<"GT", 3, "gt">,
  I32EnumCase<"GE", 4, "ge">,
  I32EnumCase<"LE", 5, "le">]>;
def HIVM_CompareModeAttr : HIVM_EnumAttr<HIVM_CompareMode, "compare_mode">;

#endif // TILEWRIGHT_DIALECT_HIVM_HIVMATTRS_TD
