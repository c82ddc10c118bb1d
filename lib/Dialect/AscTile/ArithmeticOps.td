// Element-wise ops, reductions and normalisations.

include "Dialect/AscTile/Base.td"

class AscTile_UnaryOp<string mnemonic, string what, Type tile = AscTile_Tile>
    : AscTile_PureOp<mnemonic, [Elementwise, AllTypesMatch<["source", "result"]>]> {
  let summary = what;
  let arguments = (ins tile:$source);
  let results = (outs tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source)";
}

class AscTile_BinaryOp<string mnemonic, string what, Type tile = AscTile_Tile>
    : AscTile_PureOp<mnemonic, [Elementwise,
                                AllTypesMatch<["lhs", "rhs", "result"]>]> {
  let summary = what;
  let arguments = (ins tile:$lhs, tile:$rhs);
  let results = (outs tile:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($lhs)";
}

class AscTile_TileScalarOp<string mnemonic, string what, Type tile = AscTile_Tile,
                           Trait speculation = AlwaysSpeculatable>
    : AscTile_Op<mnemonic, [Elementwise, NoMemoryEffect, speculation,
                            AllTypesMatch<["source", "result"]>,
                            ElementOf<"source", "scalar">]> {
  let summary = what;
  let arguments = (ins tile:$source, AscTile_Scalar:$scalar);
  let results = (outs tile:$result);
  let assemblyFormat = "$source `,` $scalar attr-dict `:` type($source)";
}

def AscTile_AddSOp : AscTile_TileScalarOp<"adds", "Adds a scalar to a tile">;
def AscTile_SubSOp : AscTile_TileScalarOp<"subs", "Subtracts a scalar from a tile">;
def AscTile_MulSOp : AscTile_TileScalarOp<"muls", "Multiplies a tile by a scalar">;
def AscTile_DivSOp : AscTile_TileScalarOp<"divs",
    "Divides a tile by a scalar; integers round toward zero", AscTile_Tile,
    DeclareOpInterfaceMethods<ConditionallySpeculatable>>;
def AscTile_MinSOp : AscTile_TileScalarOp<"mins",
    "The lesser of each element and a scalar, as `arith.minimumf`">;
def AscTile_MaxSOp : AscTile_TileScalarOp<"maxs",
    "The greater of each element and a scalar, as `arith.maximumf`">;
def AscTile_ShLSOp : AscTile_TileScalarOp<"shls", "Shifts left by a scalar",
                                          AscTile_IntTile>;
def AscTile_ShRSOp : AscTile_TileScalarOp<"shrs",
    "Shifts right by a scalar, keeping the sign", AscTile_IntTile>;
def AscTile_LeakyReluOp : AscTile_TileScalarOp<"leaky_relu",
    "Multiplies the negative elements by a scalar">;

def AscTile_ReluOp : AscTile_UnaryOp<"relu",
    "The greater of each element and +0, as `arith.maximumf`">;
def AscTile_BitwiseNotOp : AscTile_UnaryOp<"bitwise_not", "Flips every bit",
                                           AscTile_IntTile>;

def AscTile_PowerOp : AscTile_BinaryOp<"power", "Raises to a power"> {
  let description = [{
    Floats follow C's `pow`. Integers wrap, and a negative exponent gives the
    quotient rounded toward zero, or 0 for a base of 0.
  }];
}
def AscTile_FusedAbsSubOp : AscTile_BinaryOp<"fused_abs_sub", "abs(lhs - rhs)",
                                             AscTile_FloatTile>;
def AscTile_FusedExpSubOp : AscTile_BinaryOp<"fused_exp_sub", "exp(lhs - rhs)",
                                             AscTile_FloatTile>;

def AscTile_CmpOp : AscTile_PureOp<"cmp", [
    Elementwise, AllTypesMatch<["lhs", "rhs"]>, MaskOf<"lhs", "result">]> {
  let summary = "Compares two tiles";
  let description = [{
    Every comparison with NaN is false, `NE` included.

    ```mlir
    %m = asctile.cmp LT %a, %b : tensor<64xf32, #asctile.local<UB>>
    ```
  }];
  let arguments = (ins AscTile_CompareMode:$mode, AscTile_Tile:$lhs,
                       AscTile_Tile:$rhs);
  let results = (outs AscTile_MaskTile:$result);
  let assemblyFormat = "$mode $lhs `,` $rhs attr-dict `:` type($lhs)";
}

def AscTile_CmpSOp : AscTile_PureOp<"cmps", [
    Elementwise, ElementOf<"source", "scalar">, MaskOf<"source", "result">]> {
  let summary = "Compares a tile with a scalar, as `asctile.cmp`";
  let arguments = (ins AscTile_CompareMode:$mode, AscTile_Tile:$source,
                       AscTile_Scalar:$scalar);
  let results = (outs AscTile_MaskTile:$result);
  let assemblyFormat = "$mode $source `,` $scalar attr-dict `:` type($source)";
}

def AscTile_SelectOp : AscTile_PureOp<"select", [
    Elementwise, AllTypesMatch<["true_value", "false_value", "result"]>,
    MaskOf<"true_value", "mask">]> {
  let summary = "Chooses each element from one of two tiles";
  let arguments = (ins AscTile_MaskTile:$mask, AscTile_Tile:$true_value,
                       AscTile_Tile:$false_value);
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = [{
    $mask `,` $true_value `,` $false_value attr-dict `:` type($true_value)
  }];
}

def AscTile_CastOp : AscTile_PureOp<"cast", [Elementwise]> {
  let summary = "Converts each element";
  let description = [{
    The modes are `rint` (nearest even), `round` (ties away), `floor`, `ceil`,
    `trunc`, `odd` (f32 to f16 only) and `noround` (exact and integer casts).
    `default` is `trunc` between integers and floats, both ways, and `rint`
    between floats.

    A narrowing integer cast saturates. Overflow and NaN from a float to an
    integer are left to the target. An `i1` becomes 0 or 1, and whatever is not
    zero becomes true. A cast to the same type does nothing.

    ```mlir
    %h = asctile.cast <default> %t
        : tensor<64xf32, #asctile.local<UB>> to tensor<64xf16, #asctile.local<UB>>
    ```
  }];
  let arguments = (ins AscTile_RoundModeAttr:$mode, AscTile_Tile:$source);
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = [{
    $mode $source attr-dict `:` type($source) `to` type($result)
  }];
  let extraClassDeclaration = [{
    /// The rounding that happens: never `Default`.
    RoundMode getResolvedMode();
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
}

def AscTile_ReduceOp : AscTile_PureOp<"reduce"> {
  let summary = "Reduces along some dimensions";
  let description = [{
    The result's type says whether they are dropped or kept with size 1. `max`
    and `min` pass NaN on. A sum or product of f16 or bf16 is taken in f32, in
    any order, and rounded once. `mean`, `all`, `any` and `xor_sum` only parse.

    ```mlir
    %s = asctile.reduce <sum> %t {dims = [1 : i32]}
        : tensor<8x48xf32, #asctile.local<UB>>, tensor<8xf32, #asctile.local<UB>>
    ```
  }];
  let arguments = (ins AscTile_ReduceKindAttr:$kind, AscTile_Tile:$source,
                       I32ArrayAttr:$dims);
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = "$kind $source attr-dict `:` type($source) `,` type($result)";
  let extraClassDeclaration = [{
    ::llvm::SmallVector<int64_t> getReducedDims();
  }];
  let hasVerifier = 1;
}

def AscTile_ReduceAs1dOp : AscTile_PureOp<"reduce_as_1d"> {
  let summary = "Reduces a whole tile to a scalar or a one-element tile";
  let arguments = (ins AscTile_ReduceKindAttr:$kind, AscTile_Tile:$source);
  let results = (outs AscTile_ScalarOrTile:$result);
  let assemblyFormat = "$kind $source attr-dict `:` type($source) `,` type($result)";
  let hasVerifier = 1;
}

def AscTile_CumSumOp : AscTile_PureOp<"cumsum", [
    AllTypesMatch<["source", "result"]>]> {
  let summary = "Inclusive running sums along one axis";
  let description = [{
    Sums of f16 or bf16 are taken in f32. Floats are added in any order.

    ```mlir
    %s = asctile.cumsum %t, 1 : tensor<8x48xf32, #asctile.local<UB>>
    ```
  }];
  let arguments = (ins AscTile_Tile:$source, I32Attr:$axis);
  let results = (outs AscTile_Tile:$result);
  let assemblyFormat = "$source `,` $axis attr-dict `:` type($source)";
  let hasVerifier = 1;
}

defvar CountDescription = [{
    The tile has rank 1 or 2. With `count`, only that many elements of each row
    take part, and the rest of the result's row is 0.
}];

def AscTile_SoftmaxOp : AscTile_PureOp<"softmax", [
    AllTypesMatch<["source", "result"]>]> {
  let summary = "Softmax of each row";
  let description = CountDescription # [{
    ```mlir
    %p = asctile.softmax %t count(%n) : tensor<8x48xf32, #asctile.local<UB>>
    ```
  }];
  let arguments = (ins AscTile_FloatTile:$source, Optional<I32>:$count);
  let results = (outs AscTile_FloatTile:$result);
  let assemblyFormat = [{
    $source (`count` `(` $count^ `)`)? attr-dict `:` type($source)
  }];
  let hasVerifier = 1;
}

def AscTile_RmsNormOp : AscTile_PureOp<"rms_norm", [
    AllTypesMatch<["source", "result"]>]> {
  let summary = "source * gamma / sqrt(mean(source^2) + epsilon) for each row";
  let description = CountDescription # [{
    `epsilon` has the tile's element type, unless the types end in `, f32`.
  }];
  let arguments = (ins AscTile_FloatTile:$source, AscTile_FloatTile:$gamma,
                       AnyFloat:$epsilon, Optional<I32>:$count);
  let results = (outs AscTile_FloatTile:$result);
  let assemblyFormat = [{
    $source `,` $gamma `,` $epsilon (`count` `(` $count^ `)`)? attr-dict
    `:` type($source) `,` type($gamma) ``
    custom<ScalarType>(type($epsilon), ref(type($source)))
  }];
  let hasVerifier = 1;
}

def AscTile_LayerNormOp : AscTile_PureOp<"layer_norm", [
    AllTypesMatch<["source", "result"]>]> {
  let summary = "(source - mean) * gamma / sqrt(variance + epsilon) + beta";
  let description = CountDescription # [{
    The other results are f32, one element for each row: the mean, and the
    variance or, with `outputRstd`, 1 / sqrt(variance + epsilon).
  }];
  let arguments = (ins AscTile_FloatTile:$source, AscTile_FloatTile:$gamma,
                       AscTile_FloatTile:$beta, F32:$epsilon,
                       Optional<I32>:$count, UnitAttr:$outputRstd);
  let results = (outs AscTile_FloatTile:$result, AscTile_FloatTile:$mean,
                      AscTile_FloatTile:$variance);
  let assemblyFormat = [{
    $source `,` $gamma `,` $beta `,` $epsilon (`count` `(` $count^ `)`)? attr-dict
    `:` type($source) `,` type($gamma) `,` type($beta) `,` type($mean) `,`
    type($variance)
  }];
  let hasVerifier = 1;
}
