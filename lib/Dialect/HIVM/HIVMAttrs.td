// The `hivm` dialect and its attributes.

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

/// Each case has one name, in the IR and in C++.
class HIVM_Enum<string name, string summary, list<string> words>
    : I32Enum<name, summary, !foreach(i, !range(words), I32EnumCase<words[i], i>)> {
  let cppNamespace = "::tilewright::hivm";
}

class HIVM_EnumAttr<string mnemonic, EnumInfo info>
    : EnumAttr<HIVM_Dialect, info, mnemonic> {
  let assemblyFormat = "`<` $value `>`";
}

let cppNamespace = "::tilewright::hivm" in
def HIVM_CoreType : I32Enum<"CoreType", "the core that runs a loop", [
  I32EnumCase<"Cube", 0, "CUBE">,
  I32EnumCase<"Vector", 1, "VECTOR">]>;
def HIVM_CoreTypeAttr : HIVM_EnumAttr<"tcore_type", HIVM_CoreType>;

def HIVM_ModuleCoreTypeAttr : HIVM_EnumAttr<"module_core_type",
  HIVM_Enum<"ModuleCoreType", "the cores of a module", ["AIC", "AIV", "MIX"]>>;

def HIVM_PadModeAttr : HIVM_EnumAttr<"padmode",
  HIVM_Enum<"PadMode", "what follows a short load", ["PadNull", "PadValue"]>>;

def HIVM_DmaModeAttr : HIVM_EnumAttr<"dma_mode",
  HIVM_Enum<"DmaMode", "a fixpipe's change of layout", ["nz2nd"]>>;

def HIVM_PreQuantModeAttr : HIVM_EnumAttr<"fixpipe_pre_quant_mode",
  HIVM_Enum<"PreQuantMode", "a fixpipe's narrowing",
            ["NO_QUANT", "F322F16", "F322BF16"]>>;

def HIVM_RoundModeAttr : HIVM_EnumAttr<"round_mode",
  HIVM_Enum<"RoundMode", "how a cast rounds",
            ["rint", "round", "floor", "ceil", "trunc", "odd"]>>;

def HIVM_ReduceKindAttr : HIVM_EnumAttr<"reduce_op",
  HIVM_Enum<"ReduceKind", "how a reduction combines", ["sum", "prod", "max", "min"]>>;

def HIVM_CompareModeAttr : HIVM_EnumAttr<"compare_mode",
  HIVM_Enum<"CompareMode", "a comparison", ["eq", "ne", "lt", "gt", "ge", "le"]>>;
