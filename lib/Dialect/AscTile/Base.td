// The `asctile` dialect, its attributes, its types and its op base classes.

#ifndef TILEWRIGHT_DIALECT_ASCTILE_BASE_TD
#define TILEWRIGHT_DIALECT_ASCTILE_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "Dialect/AscTile/Enums.td"
include "Dialect/AscTile/Interfaces.td"
include "Target/Memory.td"

def AscTile_Dialect : Dialect {
  let name = "asctile";
  let cppNamespace = "::tilewright::asctile";
  let summary = "Kernels over tiles";
  let description = [{
    A kernel moves windows of *global tensors* into on-chip *tiles*, computes on
    them and moves the results back. Both are builtin tensors with an encoding:

    - `tensor<?x96xf16, #asctile.global>` is a row-major view of global memory.
      Stores mutate it, and two views may alias.
    - `tensor<8x48xf16, #asctile.local<UB>>` is a tile. Its shape is static and
      logical: any width is valid. A tile never changes, except an accumulator.
      Every use of one is a read, which `asctile-make-values` spells out.

    Integers are signed, but for the storage dtypes `ui8` to `ui64`, and where an op
    of `arith` reads them without sign. Offsets and sizes count
    elements, and are `i32` unless followed by `: i64`, as in `%g[%row : i64, %column]`.

    The element-wise ops of `arith` and `math` apply to tiles, and `scf.for`,
    `scf.if` and `scf.while` carry them.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasConstantMaterializer = 1;
}

def AscTile_GlobalAttr : AttrDef<AscTile_Dialect, "Global"> {
  let mnemonic = "global";
  let summary = "The encoding of a global tensor";
}

def AscTile_LocalAttr : AttrDef<AscTile_Dialect, "Local"> {
  let mnemonic = "local";
  let summary = "The encoding of a tile, which names its memory";
  let description = [{
    `UB` feeds the vector unit. `L1` stages matmul operands, `L0A` and `L0B`
    hold them, `BT` holds a bias and `L0C` a product. With `auto`, the tile's
    uses decide.

    `pitch`, as in `#asctile.local<UB, pitch = 40>`, is the number of elements
    from one row of the last axis to the next. Only `asctile-pad-tiles` sets it.
  }];
  let parameters = (ins EnumParameter<MemoryEnum>:$memory,
                        DefaultValuedParameter<"int64_t", "0">:$pitch);
  let builders = [AttrBuilder<(ins "::tilewright::Memory":$memory), [{
    return $_get($_ctxt, memory, 0);
  }]>];
  let assemblyFormat = "`<` $memory (`,` `pitch` `=` $pitch^)? `>`";
}

class AscTile_EnumAttr<EnumInfo info, string name>
    : EnumAttr<AscTile_Dialect, info, name> {
  let assemblyFormat = "`<` $value `>`";
}
def AscTile_RoundModeAttr : AscTile_EnumAttr<AscTile_RoundMode, "round_mode">;
def AscTile_ReduceKindAttr : AscTile_EnumAttr<AscTile_ReduceKind, "reduce_kind">;
def AscTile_AtomicKindAttr : AscTile_EnumAttr<AscTile_AtomicKind, "atomic_kind">;
def AscTile_DistribModeAttr
    : AscTile_EnumAttr<AscTile_DistribMode, "distrib_mode">;

class AscTile_TileOf<string element, string summary> : Type<
    And<[CPred<"::tilewright::asctile::isTile($_self)">,
         CPred<"::mlir::getElementTypeOrSelf($_self)." # element>]>,
    summary, "::mlir::RankedTensorType">;

def AscTile_Tile : AscTile_TileOf<"isIntOrFloat()", "tile">;
def AscTile_FloatTile : AscTile_TileOf<"isFloat()", "tile of floats">;
def AscTile_IntTile : AscTile_TileOf<"isSignlessInteger()", "tile of integers">;
def AscTile_MaskTile : AscTile_TileOf<"isSignlessInteger(1)", "tile of i1">;
def AscTile_Global : Type<CPred<"::tilewright::asctile::isGlobal($_self)">,
                          "global tensor", "::mlir::RankedTensorType">;
def AscTile_Scalar : Type<CPred<"$_self.isIntOrFloat()">, "scalar">;
def AscTile_ScalarOrTile
    : AnyTypeOf<[AscTile_Scalar, AscTile_Tile], "scalar or tile">;
def AscTile_Index : AnyTypeOf<[I32, I64], "i32 or i64">;

class ElementOf<string tensor, string scalar> : TypesMatchWith<
    scalar # " has the element type of " # tensor, tensor, scalar,
    "::mlir::getElementTypeOrSelf($_self)">;
class OptionalElementOf<string tensor, string scalar> : OptionalTypesMatchWith<
    scalar # " has the element type of " # tensor, tensor, scalar,
    "::mlir::getElementTypeOrSelf($_self)">;
class MaskOf<string tile, string mask> : TypesMatchWith<
    mask # " is an i1 tile with the shape and location of " # tile, tile, mask,
    "::tilewright::asctile::maskTypeOf($_self)">;

class AscTile_Op<string mnemonic, list<Trait> traits = []>
    : Op<AscTile_Dialect, mnemonic, traits>;

class AscTile_PureOp<string mnemonic, list<Trait> traits = []>
    : AscTile_Op<mnemonic, traits # [Pure]>;

// An op that reads or writes `$global`; `data` names what it moves.
class AscTile_AccessOp<string mnemonic, string data, bit writes,
                       list<Trait> traits = []>
    : AscTile_Op<mnemonic, traits # [
        GlobalAccessOpInterface,
        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let extraClassDeclaration = [{
    ::mlir::Value getData() { return get}] # data # [{(); }
    bool writesGlobal() { return }] # !if(writes, "true", "false") # [{; }
  }];
  let extraClassDefinition = [{
    void $cppClass::getEffects(::tilewright::asctile::detail::Effects &effects) {
      detail::addGlobalEffects(*this, getGlobalMutable(), writesGlobal(), effects);
    }
  }];
  let hasVerifier = 1;
}

#endif // TILEWRIGHT_DIALECT_ASCTILE_BASE_TD
