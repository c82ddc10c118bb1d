// Sorting, and random numbers. Few passes need these ops by name.

include "Dialect/AscTile/Base.td"

def AscTile_I32Tile : AscTile_TileOf<"isSignlessInteger(32)", "tile of i32">;
def AscTile_Words : AnyTypeOf<[I32, AscTile_I32Tile], "i32, or tile of i32">;

def AscTile_SortOp : AscTile_PureOp<"sort"> {
  let summary = "Sorts along one axis, and says where each element was";
  let description = [{
    Equal elements keep their order, in both directions. NaN is the greatest,
    and the two zeros are equal. Results that are shorter along the axis hold the
    first elements, so with `descending` they are a top-k.

    ```mlir
    %values, %indices = asctile.sort descending %t, 1
        : tensor<8x48xf32, #asctile.local<UB>> to tensor<8x5xf32, #asctile.local<UB>>,
          tensor<8x5xi32, #asctile.local<UB>>
    ```
  }];
  let arguments = (ins AscTile_Tile:$source, I32Attr:$axis, UnitAttr:$descending);
  let results = (outs AscTile_Tile:$values, AscTile_I32Tile:$indices);
  let assemblyFormat = [{
    (`descending` $descending^)? $source `,` $axis attr-dict
    `:` type($source) `to` type($values) `,` type($indices)
  }];
  let hasVerifier = 1;
}

def AscTile_SortByOp : AscTile_PureOp<"sort_by"> {
  let summary = "Puts the labels of each row in the order of its keys";
  let description = [{
    The order is that of `asctile.sort` along the last axis, and the result's
    rows may be shorter in the same way.
  }];
  let arguments = (ins AscTile_Tile:$keys, AscTile_I32Tile:$labels, UnitAttr:$descending);
  let results = (outs AscTile_I32Tile:$result);
  let assemblyFormat = [{
    (`descending` $descending^)? $keys `,` $labels attr-dict
    `:` type($keys) `,` type($labels) `to` type($result)
  }];
  let hasVerifier = 1;
}

def AscTile_PhiloxOp : AscTile_PureOp<"philox", [Elementwise]> {
  let summary = "One word of the Philox 4x32 generator";
  let description = [{
    The counter has four words and the key two, the lowest first. Each is a
    scalar or a tile, and the result is a tile if any is. Ops that differ only in
    `word` share their work.

    ```mlir
    %bits = asctile.philox 0 counter(%offsets, %zero, %zero, %zero) key(%seed, %zero)
        : tensor<64xi32, #asctile.local<UB>>, i32, i32, i32, i32, i32
        -> tensor<64xi32, #asctile.local<UB>>
    ```
  }];
  let arguments = (ins AscTile_Words:$c0, AscTile_Words:$c1, AscTile_Words:$c2,
      AscTile_Words:$c3, AscTile_Words:$k0, AscTile_Words:$k1,
      ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<3>]>:$word,
      DefaultValuedOptionalAttr<
          ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<16>]>, "10">:$rounds);
  let results = (outs AscTile_Words:$result);
  let assemblyFormat = [{
    $word `counter` `(` $c0 `,` $c1 `,` $c2 `,` $c3 `)` `key` `(` $k0 `,` $k1 `)`
    attr-dict `:` type(operands) `->` type($result)
  }];
}
