// Ops for looking inside a kernel, or a pass.

include "Dialect/AscTile/Base.td"

class AscTile_DebugOp<string mnemonic>
    : AscTile_Op<mnemonic, [MemoryEffects<[MemRead, MemWrite]>]>;

def AscTile_AssertOp : AscTile_DebugOp<"assert"> {
  let summary = "Faults with a message unless a condition holds";
  let description = [{
    It orders nothing: other work may move across it.
  }];
  let arguments = (ins I1:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict `:` type($condition)";
}

def AscTile_PrintOp : AscTile_DebugOp<"print"> {
  let summary = "Prints text and scalars";
  let description = [{
    The values go between the texts, of which there is one more. The texts are
    literal, and no newline is added. `asctile.formats` may give each value a
    format spec as in Python, or `"?"` to print an integer as a boolean.

    ```mlir
    asctile.print ["row ", " sums to ", "\n"], %row, %sum : i32, f32
    ```
  }];
  let arguments = (ins StrArrayAttr:$texts, Variadic<AscTile_Scalar>:$values);
  let assemblyFormat = "$texts (`,` $values^)? attr-dict (`:` type($values)^)?";
  let hasVerifier = 1;
}

def AscTile_DumpTensorOp : AscTile_DebugOp<"dump_tensor"> {
  let summary = "Prints a tile or a global tensor";
  let description = [{
    It prints nested lists, and ends the line. With `asctile.formats`, which holds
    one spec for all the elements, it does not end the line.
  }];
  let arguments = (ins AnyTypeOf<[AscTile_Tile, AscTile_Global]>:$source);
  let assemblyFormat = "$source attr-dict `:` type($source)";
}
