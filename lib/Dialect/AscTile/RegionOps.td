// Ops whose region runs once, under a mask or on a chosen core, and what a mask
// becomes.

include "mlir/Interfaces/ControlFlowInterfaces.td"
include "Dialect/AscTile/Base.td"

def AscTile_YieldOp : AscTile_Op<"yield", [Pure, ReturnLike, Terminator]> {
  let summary = "Ends a region of this dialect; implicit when it has no values";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "($values^)? attr-dict (`:` type($values)^)?";
  let builders = [OpBuilder<(ins), [{ build($_builder, $_state, ::mlir::ValueRange()); }]>];
  let hasVerifier = 1;
}

class AscTile_RegionOp<string mnemonic, list<Trait> traits = []>
    : AscTile_Op<mnemonic, traits # [
        RecursiveMemoryEffects, NoRegionArguments,
        SingleBlockImplicitTerminator<"YieldOp">]> {
  let regions = (region SizedRegion<1>:$region);
}

def AscTile_CountMaskOp : AscTile_RegionOp<"count_mask"> {
  let summary = "Limits arithmetic to the first elements of each tile";
  let description = [{
    Unary, binary and tile-scalar arithmetic in the region computes only the
    first `count` elements of the flattened tile. The others hold `other`,
    converted to the result's element type, or are unspecified without it.
    Transfers, reductions, casts, comparisons and selects are not masked.

    Nested masks intersect, and the innermost one that disables a lane fills it.
    Values leave through stores, or as results, whose types follow `->`.
    Import replaces the region with `asctile.select_lanes`.

    ```mlir
    asctile.count_mask %n, %other : f32 {
      %s = arith.addf %a, %b : tensor<64xf32, #asctile.local<UB>>
      asctile.store %s, %g[%i]
          : tensor<64xf32, #asctile.local<UB>>, tensor<?xf32, #asctile.global>
    }
    ```
  }];
  let arguments = (ins I64:$count, Optional<AscTile_Scalar>:$other);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat = [{
    $count (`,` $other^ `:` type($other))? (`->` type($results)^)? $region attr-dict
  }];
}

def AscTile_BitwiseMaskOp : AscTile_RegionOp<"bitwise_mask"> {
  let summary = "Limits arithmetic to the lanes set in 128 bits";
  let description = [{
    As `asctile.count_mask`, but the mask repeats every 256 bytes of the
    flattened tile, lowest bit first. So 32-bit elements use only `low`, and
    64-bit ones only its lower half. For 8-bit elements it repeats every 128.
  }];
  let arguments = (ins I64:$high, I64:$low, Optional<AscTile_Scalar>:$other);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat = [{
    $high `,` $low (`,` $other^ `:` type($other))? (`->` type($results)^)?
    $region attr-dict
  }];
}

def AscTile_SelectLanesOp : AscTile_PureOp<"select_lanes", [
    AttrSizedOperandSegments, AllTypesMatch<["source", "result"]>,
    OptionalElementOf<"source", "other">]> {
  let summary = "Keeps some lanes of a tile, chosen by position";
  let description = [{
    `lanes` is a count, as for `asctile.count_mask`, or a high and a low word, as
    for `asctile.bitwise_mask`. The other elements are `other`, or unspecified
    without it.

    ```mlir
    %head = asctile.select_lanes %t[%n], %other : tensor<64xf32, #asctile.local<UB>>
    ```
  }];
  let arguments = (ins AscTile_Tile:$source, Variadic<I64>:$lanes,
                       Optional<AscTile_Scalar>:$other);
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = [{
    $source `[` $lanes `]` (`,` $other^)? attr-dict `:` type($source)
  }];
  let extraClassDeclaration = [{
    bool isByCount() { return getLanes().size() == 1; }
  }];
  let hasVerifier = 1;
}

class AscTile_GroupOp<string unit> : AscTile_RegionOp<unit # "_group"> {
  let summary = "Runs its body on the " # unit # " unit";
  let description = [{
    `inputs` lists values that the body uses. Groups do not nest.
  }];
  let arguments = (ins Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat = [{
    (`(` $inputs^ `:` type($inputs) `)`)? $region (`:` type($results)^)? attr-dict
  }];
  let hasVerifier = 1;
}
def AscTile_CubeGroupOp : AscTile_GroupOp<"cube">;
def AscTile_VectorGroupOp : AscTile_GroupOp<"vector">;

def AscTile_CVStrategyOp : AscTile_RegionOp<"cv_strategy"> {
  let summary = "Halves its body's work between two vector cores";
  let description = [{
    The body is written at full shape, and `split` is `split_by_m` or
    `split_by_n`. The values are the same as without the op.
  }];
  let arguments = (ins AscTile_DistribModeAttr:$split);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat = "$split (`->` type($results)^)? $region attr-dict";
  let hasVerifier = 1;
}
