// The enums of the `ascendc` dialect. A case is spelt as the vendor spells it.

include "mlir/IR/EnumAttr.td"

class AscendC_Enum<string name, string summary, list<string> cases>
    : I32Enum<name, summary,
              !foreach(i, !range(cases), I32EnumCase<cases[i], i>)> {
  let cppNamespace = "::tilewright::ascendc";
}

def CoreKindEnum : AscendC_Enum<"CoreKind", "a kind of core", [
    "Cube", "Vector"]>;

def OpcodeEnum : AscendC_Enum<"Opcode", "an element-wise vector instruction", [
    "Add", "Sub", "Mul", "Div", "Max", "Min", "And", "Or", "Adds", "Subs",
    "Muls", "Divs", "Maxs", "Mins", "ShiftLeft", "ShiftRight", "Abs", "Exp",
    "Ln", "Sqrt", "Rsqrt", "Relu", "Not", "Duplicate"]>;

def FusedOpcodeEnum : AscendC_Enum<"FusedOpcode", "an instruction that does the work of two", [
    "AddRelu", "SubRelu", "AbsSub", "ExpSub"]>;

def MathFunctionEnum : AscendC_Enum<"MathFunction", "a function of the math library", [
    "Log", "Log2", "Erf", "Sin", "Cos", "Tan", "Asin", "Acos", "Sinh", "Cosh",
    "Tanh", "Ceil", "Floor"]>;

def ReductionEnum : AscendC_Enum<"Reduction", "how a reduction combines elements", [
    "Sum", "Max", "Min", "Prod"]>;

def ReducePatternEnum : AscendC_Enum<"ReducePattern", "which axis of a matrix is reduced (R) and which is kept (A)", [
    "AR", "RA"]>;

def RoundModeEnum : AscendC_Enum<"RoundMode", "how a cast rounds", [
    "CAST_NONE", "CAST_RINT", "CAST_FLOOR", "CAST_CEIL", "CAST_ROUND",
    "CAST_TRUNC", "CAST_ODD"]>;

def CompareModeEnum : AscendC_Enum<"CompareMode", "a comparison", [
    "LT", "GT", "EQ", "LE", "GE", "NE"]>;
