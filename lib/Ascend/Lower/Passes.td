// The passes from `asctile` to `ascendc`.

include "mlir/Pass/PassBase.td"

class LoweringPass<string flag> : Pass<"asclower-" # flag, "::mlir::func::FuncOp"> {
  let dependentDialects = [
    "::tilewright::ascendc::AscendCDialect", "::tilewright::asctile::AscTileDialect",
    "::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
}

def FormMasksPass : LoweringPass<"form-masks"> {
  let summary = "Turns each `select_lanes` into a mask region around one op";
  let description = [{
    That op is the source's own, if nothing else uses it and it is one vector
    instruction. Otherwise it is a copy. `asclower-expand-mask` removes the
    region again, once the op is lowered.
  }];
}

def ExpandMathPass : LoweringPass<"expand-math"> {
  let summary = "Rewrites `rsqrt` and `exp2` with functions that the chips have";
  let description = [{
    `rsqrt(x)` becomes `1 / sqrt(x)`, and `exp2(x)` becomes `exp(x * ln 2)`. Both
    are computed in f32, so f16 and bf16 results round once. In f32 the relative
    error of `exp2(x)` is about `(1 + |x|) * 2^-23`.
  }];
}

def RedressI1TensorPass : LoweringPass<"redress-i1-tensor"> {
  let summary = "Packs constant `i1` tiles into bytes";
  let description = [{
    A tile of N booleans is stored as ceil(N / 8) bytes. Element k of the
    flattened tile, row padding counted, is bit k % 8 of byte k / 8. A constant
    becomes a constant of those bytes, in which `true` is -1. Nothing reads the
    spare bits. The other lowering passes convert `i1` tile types likewise.
  }];
}

def LowerArithPass : LoweringPass<"arith"> {
  let summary = "Lowers constants, `bitcast` and `negf`";
  let description = [{
    | Op | Becomes |
    |---|---|
    | a splat constant | `local_tensor_auto`, `duplicate_l2` |
    | any other constant | a `local_tensor.set_value` for each element |
    | `bitcast` | `reinterpret_cast`, a view |
    | `negf` | `muls_l2` by -1 |

    A product need not flip the sign of a NaN, so a `negf` whose bits a
    `bitcast` then shows flips the bit itself.
  }];
}

def LowerArithBinaryPass : LoweringPass<"arith-binary"> {
  let summary = "Lowers binary `arith` ops to vector instructions";
  let description = [{
    Each op gets a new buffer and the level-2 instruction of the same name.
    Bitwise ops work on a view of the tile as bytes, and so serve `i1` too.

    `Max` and `Min` pass NaN on, so `maxnumf` and `minnumf` first replace a NaN
    with the other operand, unless they are `nnan`.

    An operand that only repeats a row or a column is not expanded: the level-0
    form reads it in place, with a stride of zero.
  }];
}

def LowerAtomicPass : LoweringPass<"atomic"> {
  let summary = "Lowers `atomic_rmw` to a store in atomic mode";
  let description = [{
    The op becomes `set_atomic_add`, `set_atomic_max` or `set_atomic_min`, an
    `asctile.store`, and `set_atomic_none`. The mode switches have unknown
    effects, so no access moves across them. A store never writes padding.
  }];
}

def LowerAscTileDataTransferPass : LoweringPass<"asctile-data-transfer"> {
  let summary = "Lowers loads, stores and copies";
  let description = [{
    | Op | Becomes |
    |---|---|
    | `load` or `gather` to UB | `data_copy_pad_ext_l0`, and fills where it was clipped |
    | `store` or `scatter` from UB | `data_copy_pad_ext_l2` |
    | `load` to L1 | `data_copy_l2` with `Nd2NzParams` |
    | `copy` from L1 | a `load_data` form that suits the chip |
    | `store_fixpipe`, `copy_fixpipe` | `fixpipe` |
    | `get_value`, `set_value` | scalar accesses of global memory |

    Every axis is clipped on both sides, in 64-bit arithmetic. An empty
    transfer is skipped, and one too large for a hardware field is split.
  }];
}

def LowerAscTilePass : LoweringPass<"asctile"> {
  let summary = "Lowers the computing and rearranging ops of `asctile`";
  let description = [{
    | Op | Becomes |
    |---|---|
    | `tensor` | `global_tensor` |
    | `splat`, `relu`, `cast`, `adds` and its kin | the level-2 instruction |
    | `reshape` | `reinterpret_cast`, or a copy where row padding differs |
    | `broadcast` | `duplicate_l2` of one element, or the library's `broadcast` |
    | `transpose`, `slice`, `reindex` | block copies, `transpose_blocks` or `gather_l2` |
    | `reduce_as_1d`, `reduce` | `reduce_l2`, or a library `reduce` for each run of axes |
    | `softmax`, `rms_norm` | the library call, told the true row width |
    | `matmul`, `accumulator`, `matmul_acc` | `mmad` |

    Scratch is an allocation like any other, so it overlaps no live tile.
  }];
}

def LowerAscTileI1Pass : LoweringPass<"asctile-i1"> {
  let summary = "Lowers comparisons and selects to instructions on packed bits";
  let description = [{
    `cmp` and `cmps` become `compare_l0` and `compare_scalar_l0`, and `select`
    becomes `select_l0`, or `select_l2` for a ragged count. A comparison reads
    whole repeats, so a ragged tile is first copied to a buffer of that size.

    Every comparison is exact. Where the chip orders no integers, i8 and i16
    are cast to a float that holds them, and i32 is tested as `min(a, b) == a`.
    `NE` is false on NaN.
  }];
}

def LowerMathPass : LoweringPass<"math"> {
  let summary = "Lowers `math` ops to instructions and library calls";
  let description = [{
    `absf`, `absi`, `exp`, `sqrt` and `rsqrt` become level-2 instructions.
    `round` becomes a cast that takes ties away from zero. The others call the
    math library, with scratch of their own; bf16 goes through f32. No call gets
    an argument past its documented range: the scalar unit does wider angles.
  }];
}

def LowerSCFPass : LoweringPass<"scf"> {
  let summary = "Makes `scf.for`, `scf.if` and `scf.while` carry buffers";
  let description = [{
    Tiles among their results and block arguments become local tensors, as do
    those that an `arith.select` on one condition chooses between.

    An allocation is a fresh buffer at each execution, so `a, b = b, a + b` and
    a use of an initial value after its loop keep their meaning. Before buffers
    get addresses, `ascendc-place-carried-tiles` turns each yield into a
    parallel copy, or lets it share a buffer where liveness allows.
  }];
}

def DisplaceConcatPass : LoweringPass<"displace-concat"> {
  let summary = "Lowers `concat` by building its operands in place";
  let description = [{
    An operand that has an allocation of its own in the same block, and would
    fill whole blocks of the result, becomes a `sub_index` view of the result.
    Any other is copied: a repeated operand, one that another `concat` has
    claimed, one from outside a loop, or one that starts within a block.
  }];
}

def RealizeConversionCastPass : LoweringPass<"realize-conversion-cast"> {
  let summary = "Removes the casts that the other lowering passes leave";
  let description = [{
    A chain of `unrealized_conversion_cast` ops that returns to a type is
    dropped. A chain between two UB buffers of equal bytes becomes a
    `reinterpret_cast`, if every tile along it is dense and in UB too.
  }];
}

def ExpandMaskPass : LoweringPass<"expand-mask"> {
  let summary = "Applies a mask region to the instructions in it, and removes it";
  let description = [{
    Each masked level-2 instruction becomes `vector_l0` ops with explicit masks,
    after a `duplicate_l2` of `other` into its destination, which is never one
    of its sources. A count covers the flattened tile, in whole repeats and a
    tail; a bit set repeats every 256 bytes. A type with no level-0 form is
    computed whole, and its enabled elements are copied.

    Nested masks are an error here: `asctile-masks-to-selects` removes them.
  }];
}

def LegalizePass : Pass<"ascendc-legalize", "::mlir::func::FuncOp"> {
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
                           "::tilewright::ascendc::AscendCDialect"];
  let summary = "Builds the calls that the chip lacks from those that it has";
  let description = [{
    The results are the same. In order of preference:

    | Means | Examples |
    |---|---|
    | other instructions | `Subs` is `Adds` of the negation; `Divs` is `Duplicate` and `Div`; `And` of bytes is `And` of pairs; a reduction folds by halves |
    | a wider type | bf16 in f32; f16 `Div` and `Exp` in f32 on a chip that flushes subnormals; i8 in i16, wrapped back; i16 to i32 through f32 |
    | the scalar unit | i64 arithmetic and integer division on `ascend910b` |

    A scalar store to global memory goes through UB, because blocks that write
    one cache line would lose each other's stores. Arithmetic on f64 is an
    error.
  }];
}
