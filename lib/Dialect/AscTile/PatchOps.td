// The load of a convolution's patches, which ends at import.

include "Dialect/AscTile/Base.td"

def AscTile_LoadPatchesOp : AscTile_Op<"load_patches", [ElementOf<"result", "pad">]> {
  let summary = "Reads the patches of a convolution, one to a row";
  let description = [{
    The tensor ends in the axes that the window slides along, and then in its
    channels. `counts`, `window`, `strides` and `dilations` have one entry for
    each sliding axis.

    Row `p` of the result is patch `p` of `counts`, in row-major order. Its
    columns are the taps `k` of `window`, in that order too, each with its
    channels. On the sliding axes a tap lies at
    `offsets + p * strides + k * dilations`. Outside the tensor it is `pad`.

    ```mlir
    %a = asctile.load_patches %g[%image, %y, %x, %channel], %zero
        counts [4, 16] window [3, 3] strides [2, 2] dilations [1, 1]
        : tensor<?x?x?x?xf16, #asctile.global>, tensor<64x288xf16, #asctile.local<auto>>
    ```
  }];
  let arguments = (ins Arg<AscTile_Global, "", [MemRead]>:$global,
      Variadic<AscTile_Index>:$offsets, AscTile_Scalar:$pad,
      DenseI64ArrayAttr:$counts, DenseI64ArrayAttr:$window,
      DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations);
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = [{
    $global `[` custom<Indices>($offsets, type($offsets)) `]` `,` $pad
    `counts` $counts `window` $window `strides` $strides `dilations` $dilations
    attr-dict `:` type($global) `,` type($result)
  }];
  let hasVerifier = 1;
}
