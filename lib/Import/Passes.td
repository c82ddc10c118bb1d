// The passes that bring any input to the one form of tile IR.

#ifndef TILEWRIGHT_IMPORT_PASSES_TD
#define TILEWRIGHT_IMPORT_PASSES_TD

include "Transforms/TilePass.td"

def ConvertHIVMToAscTile : Pass<"convert-hivm-to-asctile", "::mlir::ModuleOp"> {
  let summary = "Rewrites each function that holds `hivm` ops as tile IR";
  let description = [{
    A ranked memref or tensor parameter becomes a pointer to an array of that
    shape, marked `asctile.noalias`. Only its first dimension may be dynamic.
    `memref.subview`, `memref.reinterpret_cast` and `tensor.extract_slice` choose
    windows of it, whose last stride must be 1.

    A load goes to L1 for a matmul and to UB otherwise. `mmadL1` becomes copies
    to L0A and L0B and a product, in a loop over K if its factors exceed those
    memories. Its `clear` flag is a constant, or true in the first iteration of
    the loop that carries the result. Loop attributes are kept.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect",
    "::tilewright::asctile::AscTileDialect"
  ];
}

def ExpandPatches : AscTilePass<"expand-patches"> {
  let summary = "Build each `load_patches` from plain loads";
  let description = [{
    Each tap becomes a load with steps, and the taps are joined side by side.
    Where a tap has under 32 bytes of channels and the patches overlap within
    80 KiB, or where there are over 256 taps, one load takes all that the patches
    cover instead, and a `reindex` picks them from it.
  }];
}

def ExpandStrides : AscTilePass<"expand-strides"> {
  let summary = "Leave only accesses whose rows are contiguous";
  let description = [{
    `asctile.tensor` may give a stride for its last dimension too. A load, store
    or atomic may have `asctile.steps = array<i64: ...>`, one for each axis of its
    window. Element `k` of the tile is then element `offsets + k * steps` of the
    tensor, and the real shape still counts the tile's elements.

    Such an access gets a view of its own. Steps multiply its strides. If an axis
    of the window has a constant stride of 1, that axis goes last and the tile is
    transposed. If none has, each element is a row. A load with a step of at most
    64 bytes along that axis reads the elements between too, and drops them,
    unless the kernel may write the array.
  }];
}

def LowerStorageTypes : AscTilePass<"lower-storage-types"> {
  let summary = "Replace each storage dtype by the signless integer of its bits";
  let description = [{
    The storage dtypes are `ui8` to `ui64`, `f8E4M3FN` and `f8E5M2`. They can be
    loaded, stored, filled, rearranged, selected, carried, printed and cast. The
    unsigned ones can also be reduced, summed by `cumsum` and added atomically,
    and the floats multiplied as matrices. Any other op on them is refused.

    Each cast becomes a formula, as do `arith.extui`, `uitofp` and `fptoui` of
    tiles. Factors are widened to f16, unless the chip multiplies them: then the
    product names their types in `asctile.stored_as`.

    `arith` takes only signless integers. So a scalar is made from its bits, and
    read as them, by `builtin.unrealized_conversion_cast`, and a tile by that or
    `tensor.bitcast`.
  }];
  let options = [
    Option<"forChip", "for-chip", "bool", "false",
           "Use the Ascend chip's instructions for `ui8` and 8-bit floats">];
}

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
    | `arith.select` on a tile of conditions | `select` |
    | `arith.extf`, `truncf`, `extsi`, `sitofp`, `fptosi` | `cast` |
    | `math.powf`, `math.ipowi` | `power` |
    | `arith.mulsi_extended`, `mului_extended` | products of half words |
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

    An `atomic_update` counts as such a read. If its result is used, it has those
    fences outside a loop too.

    A loop that would be removed as dead gets an `asctile.poll` too, since it
    may never end.
  }];
}

def FindWindows : AscTilePass<"find-windows"> {
  let summary = "Turn accesses by element into windows or runs";
  let description = [{
    Reads the indices of a `load_elements` or `store_elements` as a sum of
    multiples of `arange`s, scalars and other tiles, and its mask as a conjunction.

    | If | It becomes |
    |---|---|
    | the indices hold no other tile, and the mask only bounds each axis | a `load`, `store` or `atomic_rmw` of a strided view, and an assertion |
    | along the last axis the indices rise by 1, and the mask is an upper bound | the same op on runs |

    Indices that a loop carries, and adds one scalar to, are computed from its
    counter instead. A store whose rows may overlap tests its strides at run time.
    The sums are taken in 64 bits, so an index that would have wrapped may not.
  }];
  let dependentDialects = ["::tilewright::asctile::AscTileDialect",
                           "::mlir::scf::SCFDialect"];
}

def MakeValues : AscTilePass<"make-values"> {
  let summary = "Make each op mean the same wherever it stands";
  let description = [{
    A mask region is replaced by its body, with a `select_lanes` after each masked
    op. An integer division also gets a divisor of 1 in the disabled lanes.

    A use of an accumulator that does not declare its read gets an `asctile.read`.
    Before that, a `matmul` whose result is accumulated into becomes an
    `accumulator`, and control flow that only hands one on stops carrying it.
    Any other loop or branch carries what the accumulator held.

    `tensor.concat`, `tensor.cast` and `tensor.extract_slice` on tiles become ops
    of this dialect, since upstream's rewrites of them lose the encoding.

    Upstream's general passes are sound from here on. In `tilewright-opt`,
    `-canonicalize`, `-cse` and their kin run this pass first.
  }];
}

def FormAccumulators : AscTilePass<"form-accumulators"> {
  let summary = "Keep sums of matrix products in one accumulator";
  let description = [{
    A `matmul` whose result is accumulated into becomes an `accumulator`. So
    does one that other products are added to, in a line or around a loop, when
    nothing else needs the partial sums. This changes the order of a float sum.

    The uses of the finished sum go through `asctile.read`.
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
  let summary = "Replace masks by comparisons and selects";
  let description = [{
    A mask region first becomes `select_lanes` ops, as in `asctile-make-values`.
    Each of those becomes a select, which puts `other` in the disabled lanes. With
    no `other` it puts `asctile.empty` there, or with `keep-native` is dropped.
  }];
  let options = [
    Option<"keepNative", "keep-native", "bool", "false",
           "Keep a `select_lanes` of one vector instruction on a small tile "
           "that needs no padding, for the hardware's mask">];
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

def ExpandSorts : AscTilePass<"expand-sorts"> {
  let summary = "Turn each sort into a `sort_by` of rows";
  let description = [{
    A `sort` moves its axis to the end, sorts positions by its elements, and takes
    the values with a `reindex`. Every `sort_by` then gets rank 2, and keys of f32
    if that holds them all. It needs locations to be resolved.
  }];
}

#endif // TILEWRIGHT_IMPORT_PASSES_TD
