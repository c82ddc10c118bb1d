// Views of global memory, and the ops that move data between memories.

include "Dialect/AscTile/Base.td"

def AscTile_TensorOp : AscTile_Op<"tensor", [Pure, AttrSizedOperandSegments]> {
  let summary = "Views a pointer as a global tensor";
  let description = [{
    Takes one size for each `?`. The view starts `offset` elements after the
    pointer. It is dense, unless `strides` gives the stride of every dimension.
    The last may be left out, and is then 1. A view that is written must not
    overlap itself. `disableL2Cache` is a hint.

    ```mlir
    %g = asctile.tensor %p(%n) : memref<*xf32, 22>, tensor<?x96xf32, #asctile.global>
    %q = asctile.tensor %p(%n) offset(%o) strides(%s : i64)
        : memref<*xf32, 22>, tensor<?x32xf32, #asctile.global>
    ```
  }];
  let arguments = (ins AnyRankedOrUnrankedMemRef:$base,
                       Variadic<AscTile_Index>:$sizes,
                       Optional<AscTile_Index>:$offset,
                       Variadic<AscTile_Index>:$strides,
                       UnitAttr:$disableL2Cache);
  let results = (outs AscTile_Global:$result);
  let assemblyFormat = [{
    $base `(` custom<Indices>($sizes, type($sizes)) `)`
    (`offset` `(` custom<Index>($offset, type($offset))^ `)`)?
    (`strides` `(` custom<Indices>($strides, type($strides))^ `)`)?
    attr-dict `:` type($base) `,` type($result)
  }];
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$base,
                                 "::mlir::ValueRange":$sizes), [{
    build($_builder, $_state, type, base, sizes, ::mlir::Value(),
          ::mlir::ValueRange(), false);
  }]>];
  let extraClassDeclaration = [{
    /// The size of every dimension, static or not.
    ::llvm::SmallVector<::mlir::OpFoldResult> getMixedSizes();
  }];
  let hasVerifier = 1;
}

def AscTile_DimOp : AscTile_Op<"dim", [Pure]> {
  let summary = "The extent of a global tensor along one dimension";
  let description = [{
    The result is `i32`, unless the type is followed by `, i64`.

    ```mlir
    %rows = asctile.dim %g, 0 : tensor<?x96xf32, #asctile.global>
    ```
  }];
  let arguments = (ins AscTile_Global:$global, I32Attr:$index);
  let results = (outs AscTile_Index:$result);
  let assemblyFormat = [{
    $global `,` $index attr-dict `:` type($global) ``
    custom<IndexType>(type($result))
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
}

def AscTile_LoadOp : AscTile_AccessOp<"load", "Result", 0, [
    AttrSizedOperandSegments, OptionalElementOf<"result", "pad">]> {
  let summary = "Reads a window of a global tensor into a tile";
  let description = [{
    Element `k` of the tile is element `offsets + k` of the tensor, if that is
    inside the tensor and `k` is below the real shape on every axis. Offsets may
    be negative. A tile of lower rank spans the tensor's trailing axes.

    In UB every other element is `pad`, or unspecified without one. In L1, L0A,
    L0B and BT it is zero, and no other pad is allowed. A launch faults if an
    unspecified element is used.

    With `asctile.transpose_dims`, dimension `k` of the tile is dimension
    `transpose_dims[k]` of the window. The offsets and the real shape stay in
    the tensor's order.

    ```mlir
    %t = asctile.load %g[%i, %j], %pad, (%rows, %columns)
        : tensor<?x96xf32, #asctile.global>, tensor<8x48xf32, #asctile.local<UB>>
    ```
  }];
  let arguments = (ins AscTile_Global:$global, Variadic<AscTile_Index>:$offsets,
                       Optional<AscTile_Scalar>:$pad,
                       Variadic<AscTile_Index>:$real_shape);
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = [{
    $global `[` custom<Indices>($offsets, type($offsets)) `]` ``
    custom<PadAndRealShape>($pad, $real_shape, type($real_shape))
    attr-dict `:` type($global) `,` type($result)
  }];
  let hasFolder = 1;
}

class AscTile_StoreBase<string mnemonic, dag flags>
    : AscTile_AccessOp<mnemonic, "Value", 1, [AttrSizedOperandSegments]> {
  let arguments = !con((ins AscTile_Tile:$value, AscTile_Global:$global,
                            Variadic<AscTile_Index>:$offsets,
                            Variadic<AscTile_Index>:$real_shape), flags);
  let assemblyFormat = [{
    $value `,` $global `[` custom<Indices>($offsets, type($offsets)) `]`
    (`,` ` ` `(` custom<Indices>($real_shape, type($real_shape))^ `)`)?
    attr-dict `:` type($value) `,` type($global)
  }];
  let hasFolder = 1;
}

def AscTile_StoreOp : AscTile_StoreBase<"store", (ins)> {
  let summary = "Writes a tile to a window of a global tensor";
  let description = [{
    The tile is in UB or L0C. The window is clipped as for `asctile.load`.

    ```mlir
    asctile.store %t, %g[%i, %j], (%rows, %columns)
        : tensor<8x48xf32, #asctile.local<UB>>, tensor<?x96xf32, #asctile.global>
    ```
  }];
}

def AscTile_StoreFixpipeOp : AscTile_StoreBase<"store_fixpipe",
    (ins UnitAttr:$quantize, UnitAttr:$relu)> {
  let summary = "Stores from L0C, with an optional relu and conversion";
  let description = [{
    The element types may differ only with `quantize`: f32 to f16, bf16 or i8,
    and i32 to f16 or i8. It rounds to nearest even, and saturates integers.
  }];
}

class AscTile_CopyBase<string mnemonic, dag flags, Trait effects>
    : AscTile_Op<mnemonic, [effects]> {
  let arguments = !con((ins AscTile_Tile:$source,
                            Variadic<AscTile_Index>:$offsets), flags,
                       (ins OptionalAttr<AscTile_DistribModeAttr>:$distrib));
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = [{
    $source `[` custom<Indices>($offsets, type($offsets)) `]`
    attr-dict `:` type($source) `,` type($result)
  }];
  let hasVerifier = 1;
}

def AscTile_CopyOp : AscTile_CopyBase<"copy", (ins), NoMemoryEffect> {
  let summary = "Copies a window of a tile, usually to another memory";
  let description = [{
    The window has the result's shape, and is unspecified outside the source. The
    routes are UB to UB or L1, L1 to L0A, L0B or BT, and L0C to UB or L1.

    With `asctile.transpose_a` or `asctile.transpose_b` the result is the
    window's transpose; the offsets stay in the source's order. `distrib` shares
    the window between the two vector cores of a block.

    ```mlir
    %a = asctile.copy %t[%i, %j]
        : tensor<64x256xf16, #asctile.local<L1>>, tensor<64x64xf16, #asctile.local<L0A>>
    ```
  }];
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$source,
                                 "::mlir::ValueRange":$offsets), [{
    build($_builder, $_state, type, source, offsets, DistribModeAttr());
  }]>];
}

def AscTile_CopyFixpipeOp : AscTile_CopyBase<"copy_fixpipe",
    (ins UnitAttr:$quantize, UnitAttr:$relu),
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>> {
  let summary = "Copies from L0C, with an optional relu and conversion";
  let description = [{
    The result is in UB or L1. The flags are those of `asctile.store_fixpipe`.
  }];
}

def AscTile_GetValueOp : AscTile_AccessOp<"get_value", "Result", 0, [
    ElementOf<"global", "result">]> {
  let summary = "Reads one element of a global tensor, without clipping";
  let arguments = (ins AscTile_Global:$global, Variadic<AscTile_Index>:$offsets);
  let results = (outs AscTile_Scalar:$result);
  let assemblyFormat = [{
    $global `[` custom<Indices>($offsets, type($offsets)) `]`
    attr-dict `:` type($global)
  }];
}

def AscTile_SetValueOp : AscTile_AccessOp<"set_value", "Value", 1> {
  let summary = "Writes a scalar or a one-element tile, without clipping";
  let arguments = (ins AscTile_ScalarOrTile:$value, AscTile_Global:$global,
                       Variadic<AscTile_Index>:$offsets);
  let assemblyFormat = [{
    $value `,` $global `[` custom<Indices>($offsets, type($offsets)) `]`
    attr-dict `:` type($value) `,` type($global)
  }];
}

def AscTile_AtomicRMWOp : AscTile_AccessOp<"atomic_rmw", "Value", 1> {
  let summary = "Combines a tile with global memory, atomically per element";
  let description = [{
    The window is clipped as for `asctile.store`.

    ```mlir
    asctile.atomic_rmw <Add> %t, %g[%i]
        : tensor<64xf32, #asctile.local<UB>>, tensor<?xf32, #asctile.global>
    ```
  }];
  let arguments = (ins AscTile_AtomicKindAttr:$kind, AscTile_Tile:$value,
                       AscTile_Global:$global, Variadic<AscTile_Index>:$offsets);
  let assemblyFormat = [{
    $kind $value `,` $global `[` custom<Indices>($offsets, type($offsets)) `]`
    attr-dict `:` type($value) `,` type($global)
  }];
}

def AscTile_GatherOp : AscTile_AccessOp<"gather", "Result", 0, [
    AttrSizedOperandSegments, OptionalElementOf<"result", "pad">]> {
  let summary = "Reads slabs of a global tensor at run-time indices";
  let description = [{
    There are `dim + 1` offsets, and `dim` is not the last dimension. Slab `k`
    of the result starts at `offsets`, with `indices[k]` added on `dim`.

    The slabs from `count` on, and whatever lies past the tensor's later
    dimensions, are `pad`, or 0 without one. So is a slab whose index is out of
    range, under `checkBounds`; otherwise such an index is a fault.

    ```mlir
    %t = asctile.gather %table[%zero], %indices, %count, 0, %pad {checkBounds}
        : tensor<?x64xf16, #asctile.global>, tensor<8xi32, #asctile.local<UB>>,
          tensor<8x64xf16, #asctile.local<UB>>
    ```
  }];
  let arguments = (ins AscTile_Global:$global, Variadic<AscTile_Index>:$offsets,
                       AscTile_IntTile:$indices, Optional<I32>:$count,
                       I32Attr:$dim, Optional<AscTile_Scalar>:$pad,
                       UnitAttr:$checkBounds);
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = [{
    $global `[` custom<Indices>($offsets, type($offsets)) `]` `,` $indices `,`
    custom<CountAndDim>($count, $dim) (`,` $pad^)?
    attr-dict `:` type($global) `,` type($indices) `,` type($result)
  }];
}

def AscTile_ScatterOp : AscTile_AccessOp<"scatter", "Value", 1, [
    AttrSizedOperandSegments]> {
  let summary = "Writes slabs of a global tensor at run-time indices";
  let description = [{
    The inverse of `asctile.gather`. Under `checkBounds` a slab whose index is
    out of range is skipped. Of two slabs with one index, the later wins.
  }];
  let arguments = (ins AscTile_Global:$global, Variadic<AscTile_Index>:$offsets,
                       AscTile_IntTile:$indices, AscTile_Tile:$value,
                       Optional<I32>:$count, I32Attr:$dim,
                       UnitAttr:$checkBounds);
  let assemblyFormat = [{
    $global `[` custom<Indices>($offsets, type($offsets)) `]` `,` $indices `,`
    $value `,` custom<CountAndDim>($count, $dim)
    attr-dict `:` type($global) `,` type($indices) `,` type($value)
  }];
}

def AscTile_SyncAllOp : AscTile_Op<"sync_all", [
    MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "A barrier across all blocks";
  let description = [{
    What any block stored before the barrier, every block sees after it.
  }];
  let assemblyFormat = "attr-dict";
}
