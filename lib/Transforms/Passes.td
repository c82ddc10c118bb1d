// The passes from tile IR to tile IR that know no target.

include "Transforms/TilePass.td"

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
