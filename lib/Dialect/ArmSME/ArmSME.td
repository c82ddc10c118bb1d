// The `arm_sme` dialect: ZA tiles as values, and the intrinsics under them.

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def ArmSME_Dialect : Dialect {
  let name = "arm_sme";
  let cppNamespace = "::tilewright::sme";
  let summary = "Arm's Scalable Matrix Extension, with explicit tile ids";
  let description = [{
    ZA is a square array of SVL/8 by SVL/8 bytes, where SVL is the streaming
    vector length. For elements of `e` bytes it holds `e` tiles, each of type
    `vector<[16/e]x[16/e]xT>`, and tile `t` owns the rows `r` with
    `r mod e = t`. A *slice* is one row or one column of a tile.

    The dialect has two levels. Ops such as `tile_load` and `outerproduct` treat
    tiles as immutable values. The `intr.*` ops mirror LLVM's intrinsics: they
    take a tile id and update ZA in place. The two casts join the levels, so
    that each op can be lowered alone.

    This is not the dialect of the same name in upstream MLIR, which has no tile
    ids as values. The two cannot be loaded together. Upstream's ops for loads,
    stores, slices and the vector length are read as it spells them, and
    `convert-vector-to-arm-sme` rewrites them.
  }];
}

def Tile : Type<CPred<"::tilewright::sme::isTileType($_self)">,
                "a ZA tile such as vector<[4]x[4]xf32>", "::mlir::VectorType">;
def Slice : Type<CPred<"::tilewright::sme::isSliceType($_self)">,
                 "a full scalable vector such as vector<[4]xf32>",
                 "::mlir::VectorType">;
def Predicate : Type<CPred<"::tilewright::sme::isPredicateType($_self)">,
                     "a scalable vector of i1", "::mlir::VectorType">;
def TileId : AnyTypeOf<[I8, I16, I32, I64, I<128>]>;

class SME_Op<string mnemonic, list<Trait> traits = []>
    : Op<ArmSME_Dialect, mnemonic, traits>;

//===----------------------------------------------------------------------===//
// Tile ids
//===----------------------------------------------------------------------===//

def GetTileIdOp : SME_Op<"get_tile_id"> {
  let summary = "The id of a tile that is not in use";
  let description = [{
    The result is as wide as the tile's elements. `planned` is the id that the
    conversion had in mind when it placed copies and spills.

    ```mlir
    %id = arm_sme.get_tile_id : i32
    ```
  }];
  let arguments = (ins OptionalAttr<I32Attr>:$planned);
  let results = (outs Res<TileId, "", [MemAlloc]>:$id);
  let assemblyFormat = "`:` type($id) attr-dict";
}

def CastTileToVectorOp : SME_Op<"cast_tile_to_vector", [Pure]> {
  let summary = "The tile that an id names";
  let description = [{
    ```mlir
    %tile = arm_sme.cast_tile_to_vector %id : i32 to vector<[4]x[4]xi32>
    ```
  }];
  let arguments = (ins TileId:$id);
  let results = (outs Tile:$tile);
  let assemblyFormat = "$id attr-dict `:` type($id) `to` type($tile)";
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def CastVectorToTileOp : SME_Op<"cast_vector_to_tile", [Pure]> {
  let summary = "The id of the tile that holds a value";
  let description = [{
    The types may also be written `vector<[4]x[4]xi32> to i32`.

    ```mlir
    %id = arm_sme.cast_vector_to_tile %tile : (vector<[4]x[4]xi32>) -> i32
    ```
  }];
  let arguments = (ins Tile:$tile);
  let results = (outs TileId:$id);
  let assemblyFormat =
      "$tile attr-dict `:` custom<CastTypes>(type($tile), type($id))";
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

//===----------------------------------------------------------------------===//
// Tiles as values
//===----------------------------------------------------------------------===//

def ZeroOp : SME_Op<"zero", [Pure]> {
  let summary = "A tile of zeros";
  let description = [{
    ```mlir
    %tile = arm_sme.zero : vector<[16]x[16]xi8>
    ```
  }];
  let results = (outs Tile:$tile);
  let assemblyFormat = "attr-dict `:` type($tile)";
}

def CopyTileOp : SME_Op<"copy_tile",
                        [Pure, AllTypesMatch<["source", "tile"]>]> {
  let summary = "The same value in another tile";
  let description = [{
    The conversion adds this where a tile is updated while its old value is
    still needed. Nobody else need write it.
  }];
  let arguments = (ins Tile:$source);
  let results = (outs Tile:$tile);
  let assemblyFormat = "$source attr-dict `:` type($tile)";
}

defvar OptionalTileMask = OptionalTypesMatchWith<
    "the mask has the tile's shape", "tile", "mask",
    "::llvm::cast<::mlir::VectorType>($_self).clone("
    "::mlir::IntegerType::get($_self.getContext(), 1))">;

def TileLoadOp : SME_Op<"tile_load", [
    AttrSizedOperandSegments, OptionalTileMask,
    OptionalTypesMatchWith<"the padding is an element of the tile", "tile",
                           "padding", "::mlir::getElementTypeOrSelf($_self)">]> {
  let summary = "Loads a tile from memory";
  let description = [{
    Each row of memory becomes a row of the tile, or with `vertical` a column,
    which transposes it. The rows are along the last two dimensions of `base`,
    and follow each other if it has only one. `clip` limits the rows and columns
    of memory that are read; the rest of the tile is `padding`, or zero.

    Upstream's `layout<vertical>` and its mask, a rectangle, mean the same.

    ```mlir
    %a = arm_sme.tile_load %m[%i, %j] : memref<?x?xi32>, vector<[4]x[4]xi32>
    %b = arm_sme.tile_load %m[%i, %j] clip(%rows, %columns) pad(%one : i32)
        vertical : memref<?x?xi32>, vector<[4]x[4]xi32>
    %c = arm_sme.tile_load %m[%i, %j], %one, %mask layout<vertical>
        : memref<?x?xi32>, vector<[4]x[4]xi32>
    ```
  }];
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$base,
                       Variadic<Index>:$indices, Variadic<Index>:$clip,
                       Optional<AnyType>:$padding, UnitAttr:$vertical,
                       Optional<AnyVectorOfNonZeroRank>:$mask);
  let results = (outs Tile:$tile);
  let assemblyFormat = [{
    $base `[` $indices `]` (`clip` `(` $clip^ `)`)?
    `` custom<Padding>($padding, $mask) `` custom<Layout>($vertical)
    attr-dict `:` type($base) `,` type($tile)
  }];
  let builders = [OpBuilder<(ins
      "::mlir::Type":$type, "::mlir::Value":$base, "::mlir::ValueRange":$indices,
      "::mlir::ValueRange":$clip, "::mlir::Value":$padding,
      CArg<"bool", "false">:$vertical), [{
    build($_builder, $_state, type, base, indices, clip, padding, vertical,
          ::mlir::Value());
  }]>];
  let hasVerifier = 1;
}

def TileStoreOp : SME_Op<"tile_store", [AttrSizedOperandSegments, OptionalTileMask]> {
  let summary = "Stores a tile to memory";
  let description = [{
    The inverse of `tile_load`. Nothing outside `clip` is written.

    ```mlir
    arm_sme.tile_store %tile, %m[%i, %j] clip(%rows, %columns)
        : memref<?x?xi32>, vector<[4]x[4]xi32>
    ```
  }];
  let arguments = (ins Tile:$tile, Arg<AnyMemRef, "", [MemWrite]>:$base,
                       Variadic<Index>:$indices, Variadic<Index>:$clip,
                       UnitAttr:$vertical,
                       Optional<AnyVectorOfNonZeroRank>:$mask);
  let assemblyFormat = [{
    $tile `,` $base `[` $indices `]` (`clip` `(` $clip^ `)`)? (`,` $mask^)?
    `` custom<Layout>($vertical) attr-dict `:` type($base) `,` type($tile)
  }];
  let builders = [OpBuilder<(ins
      "::mlir::Value":$tile, "::mlir::Value":$base, "::mlir::ValueRange":$indices,
      "::mlir::ValueRange":$clip, CArg<"bool", "false">:$vertical), [{
    build($_builder, $_state, tile, base, indices, clip, vertical,
          ::mlir::Value());
  }]>];
  let hasVerifier = 1;
}

def OuterProductOp : SME_Op<"outerproduct", [
    Pure, AllTypesMatch<["lhs", "rhs"]>, AllTypesMatch<["acc", "tile"]>]> {
  let summary = "Adds an outer product to a tile";
  let description = [{
    f32 accumulates into f32, pairs of f16 or bf16 into f32, and fours of i8
    into i32. In a widening product, neighbouring lanes are consecutive `k` of
    one row (`lhs`) or column (`rhs`). A lane that its mask disables adds
    nothing. Integers are signed unless the op says `unsigned`.

    ```mlir
    %sum = arm_sme.outerproduct %a, %b acc(%tile) masks(%p, %q : vector<[8]xi1>,
        vector<[8]xi1>) : vector<[8]xf16> into vector<[4]x[4]xf32>
    ```
  }];
  let arguments = (ins Slice:$lhs, Slice:$rhs, Tile:$acc,
                       Variadic<Predicate>:$masks, UnitAttr:$is_unsigned);
  let results = (outs Tile:$tile);
  let assemblyFormat = [{
    (`unsigned` $is_unsigned^)? $lhs `,` $rhs `acc` `(` $acc `)`
    (`masks` `(` $masks^ `:` type($masks) `)`)? attr-dict
    `:` type($lhs) `into` type($tile)
  }];
  let hasVerifier = 1;
}

class SliceOf<string tile> : TypesMatchWith<
    "the vector is one slice of the tile", tile, "slice",
    "::tilewright::sme::getSliceType(::llvm::cast<::mlir::VectorType>($_self))">;

def ExtractSliceOp : SME_Op<"extract_slice", [Pure, SliceOf<"tile">]> {
  let summary = "Moves a row or column of a tile to a vector";
  let description = [{
    ```mlir
    %column = arm_sme.extract_slice %tile[%j] vertical : vector<[4]x[4]xf32>
    ```
  }];
  let arguments = (ins Tile:$tile, Index:$index, UnitAttr:$vertical);
  let results = (outs Slice:$slice);
  let assemblyFormat =
      "$tile `[` $index `]` (`vertical` $vertical^)? attr-dict `:` type($tile)";
}

def InsertSliceOp : SME_Op<"insert_slice", [
    Pure, SliceOf<"tile">, AllTypesMatch<["dest", "tile"]>]> {
  let summary = "Replaces a row or column of a tile by a vector";
  let description = [{
    ```mlir
    %new = arm_sme.insert_slice %row, %tile[%i] : vector<[4]x[4]xf32>
    ```
  }];
  let arguments = (ins Slice:$slice, Tile:$dest, Index:$index,
                       UnitAttr:$vertical);
  let results = (outs Tile:$tile);
  let assemblyFormat = [{
    $slice `,` $dest `[` $index `]` (`vertical` $vertical^)? attr-dict
    `:` type($tile)
  }];
}

//===----------------------------------------------------------------------===//
// Upstream's spellings
//===----------------------------------------------------------------------===//

def StreamingVLOp : SME_Op<"streaming_vl", [Pure]> {
  let summary = "The number of elements in a streaming vector, in either mode";
  let description = [{
    The element is a `byte`, a `half`, a `word` or a `double`.

    ```mlir
    %side = arm_sme.streaming_vl <word>
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntPowerOf2, IntMaxValue<8>]>:$bytes);
  let results = (outs Index:$count);
  let assemblyFormat = "custom<ElementSize>($bytes) attr-dict";
}

def GetTileOp : SME_Op<"get_tile", [Pure]> {
  let summary = "A tile to be filled; it starts as zeros";
  let results = (outs Tile:$tile);
  let assemblyFormat = "attr-dict `:` type($tile)";
}

def ExtractTileSliceOp : SME_Op<"extract_tile_slice", [Pure, SliceOf<"tile">]> {
  let summary = "Upstream's spelling of `extract_slice`";
  let arguments = (ins Tile:$tile, Index:$index, UnitAttr:$vertical);
  let results = (outs Slice:$slice);
  let assemblyFormat = [{
    $tile `[` $index `]` `` custom<Layout>($vertical) attr-dict
    `:` type($slice) `from` type($tile)
  }];
}

def InsertTileSliceOp : SME_Op<"insert_tile_slice", [
    Pure, SliceOf<"tile">, AllTypesMatch<["dest", "tile"]>]> {
  let summary = "Upstream's spelling of `insert_slice`";
  let arguments = (ins Slice:$slice, Tile:$dest, Index:$index,
                       UnitAttr:$vertical);
  let results = (outs Tile:$tile);
  let assemblyFormat = [{
    $slice `,` $dest `[` $index `]` `` custom<Layout>($vertical) attr-dict
    `:` type($slice) `into` type($tile)
  }];
}

def LoadTileSliceOp : SME_Op<"load_tile_slice", [
    AllTypesMatch<["dest", "tile"]>]> {
  let summary = "Loads a row or column of a tile; a masked lane becomes zero";
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$base, Predicate:$mask,
                       Tile:$dest, Index:$index, Variadic<Index>:$indices,
                       UnitAttr:$vertical);
  let results = (outs Tile:$tile);
  let assemblyFormat = [{
    $base `[` $indices `]` `,` $mask `,` $dest `,` $index ``
    custom<Layout>($vertical) attr-dict
    `:` type($base) `,` type($mask) `,` type($tile)
  }];
  let hasVerifier = 1;
}

def StoreTileSliceOp : SME_Op<"store_tile_slice"> {
  let summary = "Stores the enabled lanes of a row or column of a tile";
  let arguments = (ins Tile:$tile, Index:$index, Predicate:$mask,
                       Arg<AnyMemRef, "", [MemWrite]>:$base,
                       Variadic<Index>:$indices, UnitAttr:$vertical);
  let assemblyFormat = [{
    $tile `,` $index `,` $mask `,` $base `[` $indices `]` ``
    custom<Layout>($vertical) attr-dict
    `:` type($base) `,` type($mask) `,` type($tile)
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Intrinsics
//===----------------------------------------------------------------------===//

class SME_Intrinsic<string mnemonic> : SME_Op<"intr." # mnemonic> {
  let summary = "The intrinsic `llvm.aarch64.sme." # mnemonic # "`";
}

class SME_Transfer<string mnemonic, int lanes> : SME_Intrinsic<mnemonic> {
  let arguments = (ins ScalableVectorOfRankAndLengthAndType<[1], [lanes], [I1]>
                           :$predicate,
                       AnyType:$pointer, I32:$tile_id, I32:$slice);
}

foreach size = 0...4 in {
  defvar suffix = ["b", "h", "w", "d", "q"][size];
  foreach way = ["horiz", "vert"] in {
    def Intr_Ld1 # suffix # way # Op
        : SME_Transfer<"ld1" # suffix # "." # way, !srl(16, size)>;
    def Intr_St1 # suffix # way # Op
        : SME_Transfer<"st1" # suffix # "." # way, !srl(16, size)>;
  }
}

class SME_Read<string mnemonic> : SME_Intrinsic<mnemonic> {
  let arguments = (ins Slice:$inactive, Predicate:$predicate, I32:$tile_id,
                       I32:$slice);
  let results = (outs Slice:$vector);
}
def Intr_ReadHorizOp : SME_Read<"read.horiz">;
def Intr_ReadVertOp : SME_Read<"read.vert">;
def Intr_ReadqHorizOp : SME_Read<"readq.horiz">;

class SME_Write<string mnemonic> : SME_Intrinsic<mnemonic> {
  let arguments = (ins I32:$tile_id, I32:$slice, Predicate:$predicate,
                       Slice:$vector);
}
def Intr_WriteHorizOp : SME_Write<"write.horiz">;
def Intr_WriteVertOp : SME_Write<"write.vert">;
def Intr_WriteqHorizOp : SME_Write<"writeq.horiz">;

class SME_Product<string mnemonic> : SME_Intrinsic<mnemonic> {
  let arguments = (ins I32:$tile_id, Predicate:$lhs_predicate,
                       Predicate:$rhs_predicate, Slice:$lhs, Slice:$rhs);
}
def Intr_MopaOp : SME_Product<"mopa">;
def Intr_MopaWideOp : SME_Product<"mopa.wide">;
def Intr_SmopaWideOp : SME_Product<"smopa.wide">;
def Intr_UmopaWideOp : SME_Product<"umopa.wide">;

def Intr_ZeroMaskOp : SME_Intrinsic<"zero"> {
  let description = "Bit `t` of the mask clears the 64-bit tile `t`.";
  let arguments = (ins I32:$mask);
}

def Intr_CntsdOp : SME_Intrinsic<"cntsd"> {
  let description = "The number of 64-bit elements in a streaming vector.";
  let results = (outs I64:$count);
}

def Intr_StrOp : SME_Intrinsic<"str"> {
  let description = "Stores one row of the whole of ZA.";
  let arguments = (ins I32:$row, AnyType:$pointer, I32:$offset);
}
