// What the passes over tile IR derive from.

include "mlir/Pass/PassBase.td"

class AscTilePass<string name> : Pass<"asctile-" # name> {
  let dependentDialects = ["::tilewright::asctile::AscTileDialect"];
}
