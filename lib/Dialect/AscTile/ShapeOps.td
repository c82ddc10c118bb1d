// Ops that create tiles or rearrange their elements.

include "Dialect/AscTile/Base.td"

def AscTile_SplatOp : AscTile_Op<"splat", [Pure, ElementOf<"result", "scalar">]> {
  let summary = "A tile filled with a scalar";
  let arguments = (ins AscTile_Scalar:$scalar);
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = "$scalar attr-dict `:` type($result)";
}

def AscTile_EmptyOp : AscTile_Op<"empty", [Pure]> {
  let summary = "A tile of unspecified elements";
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def AscTile_ArangeOp : AscTile_Op<"arange", [Pure, ElementOf<"result", "start">]> {
  let summary = "A rank-1 tile whose element k is start + k";
  let arguments = (ins AscTile_Scalar:$start);
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = "$start attr-dict `:` type($result)";
  let hasVerifier = 1;
}

class AscTile_RearrangeOp<string mnemonic> : AscTile_PureOp<mnemonic> {
  let arguments = (ins AscTile_Tile:$source);
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let hasVerifier = 1;
}

def AscTile_ReshapeOp : AscTile_RearrangeOp<"reshape"> {
  let summary = "The same elements, in row-major order, in another shape";
  let hasFolder = 1;
}

def AscTile_BroadcastOp : AscTile_RearrangeOp<"broadcast"> {
  let summary = "Repeats dimensions that are missing on the left or of size 1";
  let hasFolder = 1;
}

def AscTile_TransposeOp : AscTile_RearrangeOp<"transpose"> {
  let summary = "Result dimension k is source dimension dims[k]";
  let description = [{
    Outside UB the tile has rank 2.

    ```mlir
    %u = asctile.transpose %t, [1 : i32, 0 : i32]
        : tensor<8x48xf32, #asctile.local<UB>> to tensor<48x8xf32, #asctile.local<UB>>
    ```
  }];
  let arguments = (ins AscTile_Tile:$source, I32ArrayAttr:$dims);
  let assemblyFormat = [{
    $source `,` $dims attr-dict `:` type($source) `to` type($result)
  }];
  let builders = [OpBuilder<(ins "::mlir::Value":$source,
                                 "::llvm::ArrayRef<int64_t>":$permutation)>];
  let extraClassDeclaration = [{
    ::llvm::SmallVector<int64_t> getPermutation();
    /// Whether `dims` is a permutation that gives the result's shape.
    bool isWellFormed();
  }];
}

def AscTile_SliceOp : AscTile_RearrangeOp<"slice"> {
  let summary = "A static, strided part of a tile";
  let description = [{
    Element `k` of the result is element `starts + k * steps` of the source,
    which has the same rank. A step may be negative, but not zero.

    ```mlir
    %odd = asctile.slice %t [0, 1] [1, 2]
        : tensor<8x48xf32, #asctile.local<UB>> to tensor<8x24xf32, #asctile.local<UB>>
    ```
  }];
  let arguments = (ins AscTile_Tile:$source, DenseI64ArrayAttr:$starts,
                       DenseI64ArrayAttr:$steps);
  let assemblyFormat = [{
    $source $starts $steps attr-dict `:` type($source) `to` type($result)
  }];
  let hasFolder = 1;
}

def AscTile_InsertOp : AscTile_Op<"insert", [
    NoMemoryEffect, AllTypesMatch<["destination", "result"]>]> {
  let summary = "A UB tile with one window replaced by another tile";
  let description = [{
    The window lies inside `destination`, and starts at a multiple of 32 bytes
    along the last axis. Slicing and pipelining make this op to put tiles
    together; it works in place when `destination` is not used again.

    ```mlir
    %u = asctile.insert %part into %t[%i, %j]
        : tensor<2x48xf32, #asctile.local<UB>>, tensor<8x48xf32, #asctile.local<UB>>
    ```
  }];
  let arguments = (ins AscTile_Tile:$source, AscTile_Tile:$destination,
                       Variadic<I32>:$offsets);
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = [{
    $source `into` $destination `[` $offsets `]` attr-dict
    `:` type($source) `,` type($destination)
  }];
  let hasVerifier = 1;
}

def AscTile_ConcatOp : AscTile_PureOp<"concat"> {
  let summary = "Joins tiles along an axis, by default the first";
  let description = [{
    ```mlir
    %c = asctile.concat %a, %b {axis = 0 : i32}
        : tensor<8xf32, #asctile.local<UB>>, tensor<4xf32, #asctile.local<UB>>
        -> tensor<12xf32, #asctile.local<UB>>
    ```
  }];
  let arguments = (ins Variadic<AscTile_Tile>:$inputs,
                       DefaultValuedOptionalAttr<I32Attr, "0">:$axis);
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = "$inputs attr-dict `:` type($inputs) `->` type($result)";
  let hasVerifier = 1;
}

def AscTile_ReindexOp : AscTile_Op<"reindex", [NoMemoryEffect]> {
  let summary = "Takes elements of the flattened tile by index";
  let description = [{
    The result has the shape of `indices`, which count elements. An index out of
    range gives an unspecified element, whose use is a fault.
  }];
  let arguments = (ins AscTile_Tile:$source, AscTile_IntTile:$indices);
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = [{
    $source `,` $indices attr-dict
    `:` type($source) `,` type($indices) `,` type($result)
  }];
  let hasVerifier = 1;
}
