// The enumerations of the `asctile` dialect.

include "mlir/IR/EnumAttr.td"

let cppNamespace = "::tilewright::asctile" in {

def AscTile_RoundMode : I32Enum<"RoundMode", "how a cast rounds", [
    I32EnumCase<"Default", 0, "default">,
    I32EnumCase<"NoRound", 1, "noround">,
    I32EnumCase<"Rint", 2, "rint">,
    I32EnumCase<"Round", 3, "round">,
    I32EnumCase<"Floor", 4, "floor">,
    I32EnumCase<"Ceil", 5, "ceil">,
    I32EnumCase<"Trunc", 6, "trunc">,
    I32EnumCase<"Odd", 7, "odd">]>;

def AscTile_ReduceKind : I32Enum<"ReduceKind", "how a reduction combines", [
    I32EnumCase<"Sum", 0, "sum">,
    I32EnumCase<"Max", 1, "max">,
    I32EnumCase<"Min", 2, "min">,
    I32EnumCase<"Prod", 3, "prod">,
    I32EnumCase<"Mean", 4, "mean">,
    I32EnumCase<"All", 5, "all">,
    I32EnumCase<"Any", 6, "any">,
    I32EnumCase<"XorSum", 7, "xor_sum">]>;

def AscTile_AtomicKind : I32Enum<"AtomicKind", "how an atomic combines", [
    I32EnumCase<"Add", 0>,
    I32EnumCase<"Max", 1>,
    I32EnumCase<"Min", 2>]>;

def AscTile_DistribMode
    : I32Enum<"DistribMode", "how two vector cores share a tile", [
    I32EnumCase<"SplitByM", 0, "split_by_m">,
    I32EnumCase<"SplitByN", 1, "split_by_n">,
    I32EnumCase<"FullVec0", 2, "full_vec0">,
    I32EnumCase<"FullVec1", 3, "full_vec1">,
    I32EnumCase<"JoinByM", 4, "join_by_m">,
    I32EnumCase<"JoinByN", 5, "join_by_n">]>;

def AscTile_CompareMode : I32EnumAttr<"CompareMode", "a comparison", [
    I32EnumAttrCase<"LT", 0>,
    I32EnumAttrCase<"GT", 1>,
    I32EnumAttrCase<"EQ", 2>,
    I32EnumAttrCase<"LE", 3>,
    I32EnumAttrCase<"GE", 4>,
    I32EnumAttrCase<"NE", 5>]>;

}
