// Matrix products.

include "Dialect/AscTile/Base.td"

def AscTile_MatmulOp : AscTile_PureOp<"matmul"> {
  let summary = "Multiplies an MxK tile in L0A by a KxN tile in L0B";
  let description = [{
    The product is in L0C: f32 from floats, i32 from i8. `bias`, in BT, is added
    to each row. `hf32` first rounds f32 inputs toward zero to the hardware's
    shorter HF32 format.

    ```mlir
    %c = asctile.matmul %a, %b
        : tensor<16x64xf16, #asctile.local<L0A>>, tensor<64x32xf16, #asctile.local<L0B>>
        -> tensor<16x32xf32, #asctile.local<L0C>>
    ```
  }];
  let arguments = (ins AscTile_Tile:$lhs, AscTile_Tile:$rhs,
                       Optional<AscTile_Tile>:$bias, UnitAttr:$hf32);
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs (`,` $bias^)? attr-dict
    `:` type($lhs) `,` type($rhs) (`,` type($bias)^)? `->` type($result)
  }];
}

def AscTile_AccumulatorOp : AscTile_Op<"accumulator"> {
  let summary = "A fresh, mutable L0C tile of zeros or of bias rows";
  let description = [{
    Each execution gives a new tile. `asctile.matmul_acc` changes it in place,
    and every other use reads what it holds at that moment.

    After import its only readers are ops that declare that effect:
    `asctile.read`, `store_fixpipe`, `copy_fixpipe` and `atomic_rmw`.
  }];
  let arguments = (ins Optional<AscTile_Tile>:$bias);
  let results = (outs Res<AscTile_Tile, "", [MemAlloc]>:$result);
  let assemblyFormat = "($bias^)? attr-dict `:` type($result) (`,` type($bias)^)?";
  let hasVerifier = 1;
}

def AscTile_MatmulAccOp : AscTile_Op<"matmul_acc"> {
  let summary = "Adds a product to an accumulator, in place";
  let arguments = (ins Arg<AscTile_Tile, "", [MemRead, MemWrite]>:$acc,
                       AscTile_Tile:$lhs, AscTile_Tile:$rhs, UnitAttr:$hf32);
  let assemblyFormat = [{
    $acc `,` $lhs `,` $rhs attr-dict `:` type($acc) `,` type($lhs) `,` type($rhs)
  }];
}

def AscTile_ReadOp : AscTile_Op<"read", [
    Elementwise, AllTypesMatch<["acc", "result"]>]> {
  let summary = "What an accumulator holds now, as a tile that never changes";
  let description = [{
    It costs nothing. L0C cannot be copied within itself, so on Ascend the result
    must leave L0C before the next product, which `asctile-resolve-locations`
    sees to.

    ```mlir
    %sum = asctile.read %acc : tensor<16x32xf32, #asctile.local<L0C>>
    ```
  }];
  let arguments = (ins Arg<AscTile_Tile, "", [MemRead]>:$acc);
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = "$acc attr-dict `:` type($acc)";
}
