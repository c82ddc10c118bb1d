// The on-chip memories and pipes, shared by the dialects and the chip table.

#ifndef TILEWRIGHT_TARGET_MEMORY_TD
#define TILEWRIGHT_TARGET_MEMORY_TD

include "mlir/IR/EnumAttr.td"

def MemoryEnum : I32Enum<"Memory", "an on-chip memory", [
    I32EnumCase<"UB", 0>,
    I32EnumCase<"L1", 1>,
    I32EnumCase<"L0A", 2>,
    I32EnumCase<"L0B", 3>,
    I32EnumCase<"L0C", 4>,
    I32EnumCase<"BT", 5>,
    I32EnumCase<"FIX", 6>,
    I32EnumCase<"Auto", 7, "auto">]> {
  let cppNamespace = "::tilewright";
}

def PipeEnum : I32Enum<"Pipe", "an instruction queue of a core", [
    I32EnumCase<"S", 0>,
    I32EnumCase<"V", 1>,
    I32EnumCase<"M", 2>,
    I32EnumCase<"MTE1", 3>,
    I32EnumCase<"MTE2", 4>,
    I32EnumCase<"MTE3", 5>,
    I32EnumCase<"FIX", 6>,
    I32EnumCase<"ALL", 7>]> {
  let cppNamespace = "::tilewright";
}

#endif // TILEWRIGHT_TARGET_MEMORY_TD
