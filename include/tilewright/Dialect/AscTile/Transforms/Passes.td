// The passes over tile IR. Examples leave out the `asctile.` prefix and types.

#ifndef TILEWRIGHT_ASCTILE_PASSES_TD
#define TILEWRIGHT_ASCTILE_PASSES_TD

include "mlir/Pass/PassBase.td"

class AscTilePass<string name> : Pass<"asctile-" # name> {
  let dependentDialects = ["::tilewright::asctile::AscTileDialect"];
}

//===----------------------------------------------------------------------===//
// For every target
//===----------------------------------------------------------------------===//

def StripDebug : AscTilePass<"strip-debug"> {
  let summary = "Remove the prints, dumps and assertions that would cost a device time";
  let description = [{
    An Ascend pipeline runs this unless its `debug` option is set. An assertion
    that adds only scalar arithmetic stays, and its kernel gets
    `asctile.simulated_assertions`. A kernel that loses an op gets
    `asctile.omits_debug_ops`, and a launch then runs its debug build as well.
  }];
}

def WidenOffsets : AscTilePass<"widen-offsets"> {
  let summary = "Compute in 64 bits the offsets that could wrap in 32";
  let description = [{
    The `i32` arithmetic behind a global tensor's offsets, sizes and strides,
    and behind a loop's bounds, becomes `i64` wherever it may wrap. So do the
    comparisons, quotients and remainders of those values. What only feeds a
    mask or a remainder still wraps, as a hash must.

    ```mlir
    %at = arith.muli %row, %width : i32     // becomes i64
    %t = load %g[%at]
    ```

    Later passes assume that no offset wraps. Run this before anything folds.
  }];
}

def CheckScalars : AscTilePass<"check-scalars"> {
  let summary = "Assert that scalar divisors are not zero, and that loops advance";
  let description = [{ What known bounds decide is not asserted. }];
}

def ImportAttributes : AscTilePass<"import-attributes"> {
  let summary = "Give each attribute its one spelling, and refuse unknown ones";
  let description = [{
    | Before | After |
    |---|---|
    | `transposeA`, `transposeB`, `isBias`, `isMatrixA` | `asctile.transpose_a`, and so on |
    | `unroll_factor`, `unroll_group` and any other name without its prefix | `asctile.unroll_factor`, and so on |
    | `asctile.transpose_dims = [1, 0]` | `asctile.transpose_dims = array<i32: 1, 0>` |
    | a flag `= true`; `= false` | the flag; nothing |

    Any other attribute on an op of `asctile`, `ascendc` or `arm_sme` is an
    error. So is an unknown `asctile.` name anywhere, and a transposition or an
    unroll factor on an op that would ignore it.

    `tilewright-opt` runs this in front of the passes that it is given.
  }];
  let dependentDialects = [];
}

def ImportUpstream : AscTilePass<"import-upstream"> {
  let summary = "Bring every accepted spelling to one form";
  let description = [{
    | Before | After |
    |---|---|
    | `tensor.splat`, `tensor.concat`, `tensor.empty` | `splat`, `concat`, `empty` |
    | `tensor.cast` to another location | `copy` |
    | `tensor.extract_slice`, a contiguous window whatever its strides | `slice` or `copy` |
    | `arith.cmpf`, `arith.cmpi` | `cmp`, and logic on `i1` for unordered and unsigned predicates |
    | `arith.select` | `select`, or `scf.if` on a scalar condition |
    | `arith.extf`, `truncf`, `extsi`, `sitofp`, `fptosi` | `cast` |
    | `math.powf`, `math.ipowi` | `power` |
    | a maximum with +0 | `relu` |
    | a `transpose` that keeps the order | `reshape` |
    | `transpose_a_l0`, `transpose_a_l1` and their B twins | `transpose_a`, `transpose_b`, or a `transpose` |
    | `cube_group`, `vector_group`, `cv_strategy` | their bodies |

    Locations already say which unit runs an op. The first `cv_strategy` stays
    as the function's `asctile.cv_strategy` attribute, a hint.
  }];
  let dependentDialects = ["::tilewright::asctile::AscTileDialect",
                           "::mlir::scf::SCFDialect"];
}

def MarkWaits : AscTilePass<"mark-waits"> {
  let summary = "Keep the loops that wait for another block, or never end";
  let description = [{
    An `scf.while` may wait if its condition reads one place again and again,
    which the loop itself does not write, and either the kernel stores to that
    array or nothing else can end the loop. It gets an `asctile.poll`, with an
    `asctile.fence` behind it, and in front of each store to the array.

    ```mlir
    fence
    set_value %one, %flag[%zero]
    ...
    scf.while : () -> () {
      %seen = get_value %flag[%zero]
      %again = arith.cmpi eq, %seen, %zero
      poll idle %again
      scf.condition(%again)
    } do { scf.yield }
    fence
    ```

    A loop that would be removed as dead gets an `asctile.poll` too, since it
    may never end.
  }];
}

def FormAccumulators : AscTilePass<"form-accumulators"> {
  let summary = "Keep sums of matrix products in one accumulator";
  let description = [{
    A `matmul` whose result is accumulated into becomes an `accumulator`. So
    does one that other products are added to, in a line or around a loop, when
    nothing else needs the partial sums. This changes the order of a float sum.

    ```mlir
    %0 = matmul %a, %b
    %1 = scf.for ... iter_args(%sum = %0) {
      %2 = matmul %c, %d
      %3 = arith.addf %sum, %2
      scf.yield %3
    }
    // becomes
    %1 = accumulator
    matmul_acc %1, %a, %b
    scf.for ... { matmul_acc %1, %c, %d }
    ```

    A loop that only hands an accumulator on stops carrying it.
  }];
}

def ResolveLocations : AscTilePass<"resolve-locations"> {
  let summary = "Give every `auto` tile a memory, and insert the missing moves";
  let description = [{
    Products are in L0C. A load, copy or transpose goes where its uses need it,
    and is repeated if they differ. Everything else is in UB, as is a load whose
    pad may not be zero, and whatever a loop or branch carries. Moves into L0A
    and L0B come just before their use.

    A `relu` or `cast` stays in L0C only if the fixpipe can do it on the way
    out; otherwise it moves to UB, even from an explicit L0C. So does a 32-bit
    copy from L0C to L1. A transpose in L1 moves onto the copies that read it.
    Other explicit locations are left for `asctile-check-legality`.
  }];
}

def MasksToSelects : AscTilePass<"masks-to-selects"> {
  let summary = "Replace mask regions by their bodies, with selects";
  let description = [{
    Each masked op computes all lanes, and a select then puts `other` in the
    disabled ones. An integer division gets a divisor of 1 there. With no `other`
    the select puts `asctile.empty` there, unless `keep-native` is set.

    ```mlir
    count_mask %n, %other { %0 = math.tanh %x }
    // becomes
    %0 = select (cmps LT (arange 0), %n), (math.tanh %x), (splat %other)
    ```
  }];
  let options = [
    Option<"keepNative", "keep-native", "bool", "false",
           "Keep a region whose masked ops are each one vector instruction on "
           "a small tile that needs no padding">];
}

def CheckLegality : AscTilePass<"check-legality"> {
  let summary = "Refuse what parses but has no meaning";
  let description = [{
    Reports, at the user's line: a route between memories that does not exist;
    a matmul, reduction or transpose whose shapes do not agree; an op outside
    its memory; an element type or upstream op that tiles do not have; a
    recursive call. It changes nothing, and needs locations to be resolved.
  }];
}

//===----------------------------------------------------------------------===//
// For Ascend
//===----------------------------------------------------------------------===//

def Decompose : AscTilePass<"decompose"> {
  let summary = "Build ops that no chip has from simpler tile ops";
  let description = [{
    | Op | Built from | Accuracy |
    |---|---|---|
    | `fused_abs_sub`, `leaky_relu`, `bitwise_not` | arithmetic and selects | exact |
    | `fused_exp_sub` | `subf`, `exp`, in f32 | that of `exp` |
    | integer `power` | squaring | exact |
    | float `power` to a whole constant of at most 16 | squaring, in f32 | one rounding a step |
    | other float `power` | `exp(y * log(abs(x)))` in f32, with C's special cases | about `1 + abs(y * log(x))` units of f32's last place |
    | `layer_norm`; `softmax` and `rms_norm` with a `count` or in bf16; `rms_norm` in f16 | reductions, in f32 | rounded once to the tile's type |
    | `cumsum` | shifted additions, in f32 for narrow floats | a float sum in another order |
    | sums and products of f16 and bf16 | the same in f32 | rounded once |
    | creating, rearranging or selecting `i1` tiles | the same in f16, or logic | exact |
    | a `math` function of a scalar | the same on a one-element f32 tile | that of the tile op |
    | `reduce_as_1d <prod>` | `reduce` | the same |

    Ops under a mask are left alone.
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

    ```mlir
    cast <default> %t : i8 to f32
    // becomes
    cast <default> (cast <default> %t : i8 to f16) : f16 to f32
    ```
  }];
}

def FoldCast : AscTilePass<"fold-cast"> {
  let summary = "Fold chains of casts, and refuse those that the hardware lacks";
  let description = [{
    Two casts become one if the first is exact for every input and the hardware
    has the direct cast, which then rounds as the second did. So f32 to f16 to
    f32 stays. Any cast left must be one of these, except in L0C:

    | From | To |
    |---|---|
    | i8 | i16, i32, f16 |
    | i16 | i32, f16, f32 |
    | i32 | i16, i64, f16, f32 |
    | i64 | i32, f32 |
    | f16 | i8, i16, i32, bf16, f32 |
    | bf16 | i32, f16, f32 |
    | f32 | i16, i32, i64, f16, bf16, f32 |
  }];
}

def TransformMathOps : AscTilePass<"transform-math-ops"> {
  let summary = "Use the tile-scalar form of ops with a splat operand";
  let description = [{
    Addition, multiplication, maximum, minimum and comparison take the splat on
    either side; a comparison is then mirrored. Subtraction, division and shifts
    take it on the right. A maximum with +0 becomes `relu`.

    `maxnumf` and `minnumf` are rewritten only under `nnan`, because the scalar
    forms pass NaN on. Unsigned ops and unordered predicates stay.

    ```mlir
    arith.mulf (splat %x), %t   // becomes muls %t, %x
    cmp LT (splat %x), %t       // becomes cmps GT %t, %x
    ```
  }];
}

def SplitCubeLoad : AscTilePass<"split-cube-load"> {
  let summary = "Stage loads into L0A, L0B and BT through L1";
  let description = [{
    The L1 load keeps every operand and attribute. An L1 load that is copied
    only to L0A is then marked `asctile.is_matrix_a`. It is an error to copy one
    to both L0A and L0B, or to use it for anything but a copy; `scf` ops may
    carry it.

    ```mlir
    %a = load %g[%i, %j] : L0A
    // becomes
    %0 = load %g[%i, %j] {asctile.is_matrix_a} : L1
    %a = copy %0[0, 0] : L1, L0A
    ```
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

    ```mlir
    %0 = load ... : 32x128, L1
    %1 = copy %0[%x, %y] : 32x128, L0A
    %2 = transpose %1, [1, 0]
    // becomes
    %0 = load ... {asctile.transpose_a} : 32x128, L1
    %2 = copy %0[%x, %y] {asctile.transpose_a} : 128x32, L0A
    ```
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
    accumulator may change between it and the transfer.

    ```mlir
    store (cast <default> (relu %acc)), %g[%i, %j]
    // becomes
    store_fixpipe %acc, %g[%i, %j] {quantize, relu}
    ```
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

def PadTiles : AscTilePass<"pad-tiles"> {
  let summary = "Pads the rows of UB tiles to whole blocks";
  let description = [{
    The vector core starts a row on a block of 32 bytes. This pass gives a tile
    whose rows are not a multiple of that a pitch, in its encoding:

    ```mlir
    tensor<8x126xf32, #asctile.local<UB>>
    // becomes
    tensor<8x126xf32, #asctile.local<UB, pitch = 128>>
    ```

    The shape stays logical, so each lowering knows the valid extents, and
    padding reaches no result. Tiles that meet element by element, or through
    control flow, share the pitch of their narrowest type.

    Any pitch is correct; this pass only chooses a fast one. It leaves dense a
    single row or column, tiles that no op takes by rows, tiles under a mask,
    and a function's arguments and results.
  }];
}

def TagUnrollGroups : AscTilePass<"tag-unroll-groups"> {
  let summary = "Number the loads and stores of loops that will be unrolled";
  let description = [{
    In each loop with `asctile.unroll_factor`, the loads get one
    `asctile.unroll_group` and the stores the next. Numbers start at 0 in each
    function, and an op belongs to the innermost such loop. A tag says nothing
    about independence.
  }];
  let options = [
    Option<"smallGroups", "small-groups", "bool", "false",
           "Give each op a group of its own, which only its copies share">];
}

def UnrollLoop : AscTilePass<"unroll-loop"> {
  let summary = "Unroll each `scf.for` by its `asctile.unroll_factor`";
  let description = [{
    The main loop runs the whole multiples of the factor and is marked
    `asctile.unrolled_by`. A second loop, without unroll groups, runs the rest,
    unless constants show that there is none. Any bounds and step are right,
    empty ranges included. A factor of 1 or less only removes the attribute.

    ```mlir
    scf.for %i = 0 to %n step 1 { ... } {asctile.unroll_factor = 3}
    // becomes, with %m = max(%n, 0)
    scf.for %i = 0 to %m - %m % 3 step 3 { ... ... ... } {asctile.unrolled_by = 3}
    scf.for %i = %m - %m % 3 to %n step 1 { ... }
    ```
  }];
  let options = [
    Option<"annotate", "annotate", "bool", "false",
           "Mark each op of the main loop with its copy's number, "
           "asctile.unroll_iter">];
}

def PromotePureOps : AscTilePass<"promote-pure-ops"> {
  let summary = "Move each pure op to its earliest place in its block";
  let description = [{
    Ops move in turn, to just after the last value that they or their regions
    use. An op that may fault, such as a division, or that reads an accumulator,
    stays. No op leaves its block, so none leaves a mask region.
  }];
}

def DensifyUnrollGroups : AscTilePass<"densify-unroll-groups"> {
  let summary = "Gather the loads, and the stores, of each unroll group";
  let description = [{
    Within a block, loads rise and stores sink, each group in its order. None
    passes an op, nested ones included, that may touch the same global memory,
    change its accumulator or have an unknown effect. Pointers may alias unless
    marked `asctile.noalias`. The tags are then removed.
  }];
}

#endif // TILEWRIGHT_ASCTILE_PASSES_TD
