// The two 32-bit words of each element of an i64 tile, which only a chip's
// back end makes.

include "Dialect/AscTile/Base.td"

def AscTile_WordOp : AscTile_PureOp<"word", [Elementwise]> {
  let summary = "The low or the high 32 bits of each element";
  let description = [{
    ```mlir
    %h = asctile.word high %x
        : tensor<64xi64, #asctile.local<UB>>, tensor<64xi32, #asctile.local<UB>>
    ```
  }];
  let arguments = (ins AscTile_TileOf<"isSignlessInteger(64)", "tile of i64">:$source,
                       UnitAttr:$high);
  let results = (outs AscTile_TileOf<"isSignlessInteger(32)", "tile of i32">:$result);
  let assemblyFormat = "(`high` $high^)? $source attr-dict `:` type($source) `,` type($result)";
}

def AscTile_FromWordsOp : AscTile_PureOp<"from_words", [Elementwise, SameTypeOperands]> {
  let summary = "Joins low and high words into 64-bit integers";
  let description = [{
    ```mlir
    %x = asctile.from_words %l, %h
        : tensor<64xi32, #asctile.local<UB>>, tensor<64xi64, #asctile.local<UB>>
    ```
  }];
  let arguments = (ins AscTile_TileOf<"isSignlessInteger(32)", "tile of i32">:$low,
                       AscTile_TileOf<"isSignlessInteger(32)", "tile of i32">:$high);
  let results = (outs AscTile_TileOf<"isSignlessInteger(64)", "tile of i64">:$result);
  let assemblyFormat = "$low `,` $high attr-dict `:` type($low) `,` type($result)";
}
