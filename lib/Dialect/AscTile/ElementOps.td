// Ops that reach global memory element by element.

include "Dialect/AscTile/Base.td"

defvar AscTile_PlacesFormat = [{
  $global `[` custom<Indices>($offsets, type($offsets)) `]` `,` $indices
  (`mask` `(` $mask^ `:` type($mask) `)`)?
  (`count` `(` $count^ `)`)?
}];
defvar AscTile_Places = (ins AscTile_Global:$global, Variadic<AscTile_Index>:$offsets,
                             AscTile_IntTile:$indices, Optional<AscTile_MaskTile>:$mask,
                             Optional<I32>:$count);

def AscTile_LoadElementsOp : AscTile_AccessOp<"load_elements", "Result", 0, [
    AttrSizedOperandSegments, OptionalElementOf<"result", "pad">]> {
  let summary = "Reads the elements of a global tensor that a tile of indices names";
  let description = [{
    The tensor has rank 1, and lies wholly within its array. Each of `indices`,
    which are `i32` or `i64`, is added to the one offset. A lane that `mask`
    disables touches nothing, and is `pad`, or 0 without one. Any other lane
    outside the tensor is a fault.

    The indices and the mask have the result's shape, or else a last axis of size
    1. Then each index starts a *run* of consecutive elements, and `count`
    disables all but so many of each.

    ```mlir
    %t = asctile.load_elements %g[%start], %indices
        mask(%m : tensor<8x48xi1, #asctile.local<UB>>) pad(%zero)
        : tensor<?xf32, #asctile.global>, tensor<8x48xi32, #asctile.local<UB>>,
          tensor<8x48xf32, #asctile.local<UB>>
    ```
  }];
  let arguments = !con(AscTile_Places, (ins Optional<AscTile_Scalar>:$pad));
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = AscTile_PlacesFormat # [{
    (`pad` `(` $pad^ `)`)? attr-dict `:` type($global) `,` type($indices) `,` type($result)
  }];
}

def AscTile_StoreElementsOp : AscTile_AccessOp<"store_elements", "Value", 1, [
    AttrSizedOperandSegments]> {
  let summary = "Writes the elements of a global tensor that a tile of indices names";
  let description = [{
    The inverse of `asctile.load_elements`. Of two lanes with one place, the later
    in row-major order wins. With a `kind`, such as `<Add>`, every lane is combined
    with memory as by `asctile.atomic_rmw`.
  }];
  let arguments = !con((ins OptionalAttr<AscTile_AtomicKindAttr>:$kind, AscTile_Tile:$value),
                       AscTile_Places);
  let assemblyFormat = !strconcat("(`atomic` $kind^)? $value `,`", AscTile_PlacesFormat, [{
    attr-dict `:` type($value) `,` type($global) `,` type($indices)
  }]);
}

def AscTile_AtomicUpdateOp : AscTile_AccessOp<"atomic_update", "Value", 1, [
    AttrSizedOperandSegments, ElementOf<"global", "value">, ElementOf<"global", "result">,
    OptionalElementOf<"global", "expected">]> {
  let summary = "Changes one element atomically, and gives its old value";
  let description = [{
    With a `kind` it combines the element with `value`. Otherwise it replaces it,
    and with `expected` only if the element has those bits. The element is `i32`,
    `i64` or `f32`, and is not clipped.

    A block that uses the result sees all that other blocks did before their
    earlier updates of that element.

    ```mlir
    %job = asctile.atomic_update by <Add> %one, %queue[%zero] : tensor<1xi32, #asctile.global>
    %held = asctile.atomic_update %one, %lock[%zero] if %zero : tensor<1xi32, #asctile.global>
    ```
  }];
  let arguments = (ins OptionalAttr<AscTile_AtomicKindAttr>:$kind, AscTile_Scalar:$value,
                       AscTile_Global:$global, Variadic<AscTile_Index>:$offsets,
                       Optional<AscTile_Scalar>:$expected);
  let results = (outs AscTile_Scalar:$result);
  let assemblyFormat = [{
    (`by` $kind^)? $value `,` $global `[` custom<Indices>($offsets, type($offsets)) `]`
    (`if` $expected^)? attr-dict `:` type($global)
  }];
}
