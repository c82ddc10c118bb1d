// The passes that suit tile IR to a chip.

#ifndef TILEWRIGHT_ASCEND_SIMPLIFY_PASSES_TD
#define TILEWRIGHT_ASCEND_SIMPLIFY_PASSES_TD

include "Transforms/TilePass.td"

def LegalizeElements : AscTilePass<"legalize-elements"> {
  let summary = "Suit accesses by element and scalar atomics to the chip";
  let description = [{
    A mask is folded into its indices, as their least value. A `load_elements`
    gets `asctile.may_read_span` if its array is dense and is never written.

    On a chip with no scalar atomics, an `atomic_update` whose result is unused
    becomes an `atomic_rmw`, and any other is an error. Elsewhere the maximum and
    minimum of floats become loops that compare and swap, so that NaN wins.
  }];
  let dependentDialects = ["::tilewright::asctile::AscTileDialect",
                           "::mlir::scf::SCFDialect"];
}

def Decompose : AscTilePass<"decompose"> {
  let summary = "Build ops that no chip has from simpler tile ops";
  let description = [{
    | Op | Built from | Accuracy |
    |---|---|---|
    | `fused_abs_sub`, `leaky_relu`, `bitwise_not` | arithmetic and selects | exact |
    | `fused_exp_sub` | `subf`, `exp`, in f32 | that of `exp` |
    | a `math` function that is no call of the vendor's | others, in f32 | a few units of f32's last place |
    | `remf`; `fma` | integer and f32 arithmetic | exact; rounded once |
    | `trunci`, `floordivsi`; on 64 elements or more `remsi`, shifts by a tile, and an integer division that the chip lacks | shifts by a scalar, and quotients in f32 | exact |
    | integer `power` | squaring | exact |
    | float `power` to a whole constant of at most 16 | squaring, in f32 | one rounding a step |
    | other float `power` | `exp(y * log(abs(x)))` in f32, with C's special cases | about `1 + abs(y * log(x))` units of f32's last place |
    | `layer_norm`; `softmax` and `rms_norm` with a `count` or in bf16; `rms_norm` in f16 | reductions, in f32 | rounded once to the tile's type |
    | `cumsum` | shifted additions, in f32 for narrow floats | a float sum in another order |
    | sums and products of f16 and bf16 | the same in f32 | rounded once |
    | creating or rearranging `i1` tiles | the same in f16 | exact |
    | a `math` function of a scalar | the same on a one-element f32 tile | that of the tile op |
  }];
  let dependentDialects = ["::tilewright::asctile::AscTileDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect"];
}

def ExpandCasts : AscTilePass<"expand-casts"> {
  let summary = "Build every cast from those that `asctile-fold-cast` accepts";
  let description = [{
    At most one step rounds. Where no exact intermediate exists, as from i32 to
    bf16, the first step rounds to odd, which leaves the second one's result
    that of a single rounding. Casts of `i1` become selects and comparisons.
    Casts in L0C are the fixpipe's, and stay.
  }];
}

def SplitCubeLoad : AscTilePass<"split-cube-load"> {
  let summary = "Stage loads into L0A, L0B and BT through L1";
  let description = [{
    The L1 load keeps every operand and attribute. An L1 load that is copied
    only to L0A is then marked `asctile.is_matrix_a`. It is an error to copy one
    to both L0A and L0B, or to use it for anything but a copy; `scf` ops may
    carry it.
  }];
  let options = [
    Option<"duplicateShared", "duplicate-shared", "bool", "false",
           "Load twice what is copied to both L0A and L0B">];
}

def CubeTransposeToLoad : AscTilePass<"cube-transpose-to-load"> {
  let summary = "Transpose matmul operands on their way into L0A or L0B";
  let description = [{
    A `[1, 0]` transpose of a copy of a load, each used once, becomes
    `asctile.transpose_a` or `asctile.transpose_b` on both. Only the copy's
    result changes shape, and its offsets stay. Two transposes cancel.
  }];
  let options = [
    Option<"anySource", "any-source", "bool", "false",
           "Also fuse when the copy or its source has other uses, or the source "
           "is not a load; then only the copy is marked">];
}

def LegalizeMatmul : AscTilePass<"legalize-matmul"> {
  let summary = "Check that `matmul_acc` adds to an `accumulator`, and all shapes";
  let description = [{
    The operand must be the result of `asctile.accumulator` itself, not a value
    that a loop carries. M, N and K must agree. Nothing is changed.
  }];
}

def DetectBiasLoad : AscTilePass<"detect-bias-load"> {
  let summary = "Mark the L1 loads that are copied to BT";
  let description = [{
    They get `asctile.is_bias`. A bias has its own layout in L1, so a load with
    other uses too is duplicated.
  }];
}

def TransformStoreFixpipe : AscTilePass<"transform-store-fixpipe"> {
  let summary = "Leave L0C through the fixpipe, with its relu and conversion";
  let description = [{
    A `store` or `copy` from L0C becomes `store_fixpipe` or `copy_fixpipe`. A
    `relu` before it becomes the flag `relu`, and one `cast` becomes `quantize`
    if it rounds as the fixpipe does, to nearest even. Neither is fused if the
    accumulator may change between it and the transfer. An `asctile.read` is fused
    likewise, since both ops declare that they read an accumulator.
  }];
}

def VectorTransposeToLoad : AscTilePass<"vector-transpose-to-load"> {
  let summary = "Transpose a UB tile as it is loaded";
  let description = [{
    A transpose that is the only use of a load becomes `asctile.transpose_dims`
    on the load, composed with any that it has. The load stays in its place, and
    keeps its offsets and real shape.
  }];
}

def UnscalarizeReduction : AscTilePass<"unscalarize-reduction"> {
  let summary = "Keep a reduction's result in the vector unit";
  let description = [{
    If every use of a scalar `reduce_as_1d` is `splat`, `adds`, `subs`, `muls`,
    `divs`, `mins` or `maxs`, the result becomes a one-element tile. The uses
    broadcast it and take their tile-tile form, signed for integers.
  }];
}

def ChooseVectorForms : AscTilePass<"choose-vector-forms"> {
  let summary = "Keep reductions and rearrangements off the scalar unit";
  let description = [{
    | Op | Becomes |
    |---|---|
    | an extreme of i8 or bf16 that the chip lacks | the same in f16 or f32 |
    | a reduction of many rows below 8 elements | strided slices, combined element by element |
    | one of short rows, or of rows that the library does not take | a transpose, and a reduction of its first axis |
    | one of an inner axis behind many others, or of i64 that the chip lacks | halves, combined until one is left |
    | a rearrangement of bytes, on a chip that cannot gather them | the same in f16 |

    Only the order of a float sum or product changes.
  }];
}

def SplitWords : AscTilePass<"split-words"> {
  let summary = "Compute on i64 tiles as pairs of i32 tiles";
  let description = [{
    Takes the comparisons, selects and rearrangements of i64, and on a chip
    without 64-bit instructions its arithmetic too. A chain of ops stays in
    words between its first `word` and its last `from_words`. A quotient is
    three estimates in f32 and a correction. Every result is exact. Tiles of
    fewer than 32 elements are left to the scalar unit.
  }];
}

def PadTiles : AscTilePass<"pad-tiles"> {
  let summary = "Pads the rows of UB tiles to whole blocks";
  let description = [{
    The vector core starts a row on a block of 32 bytes. This pass gives a tile
    whose rows are not a multiple of that a pitch, in its encoding.

    The shape stays logical, so each lowering knows the valid extents, and
    padding reaches no result. Tiles that meet element by element, or through
    control flow, share the pitch of their narrowest type.

    Any pitch is correct; this pass only chooses a fast one. It leaves dense a
    single row or column, tiles that no op takes by rows, tiles under a mask,
    and a function's arguments and results.
  }];
}

#endif // TILEWRIGHT_ASCEND_SIMPLIFY_PASSES_TD
