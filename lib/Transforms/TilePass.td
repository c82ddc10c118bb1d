// What the passes over tile IR derive from.

#ifndef TILEWRIGHT_TRANSFORMS_TILEPASS_TD
#define TILEWRIGHT_TRANSFORMS_TILEPASS_TD

include "mlir/Pass/PassBase.td"

class AscTilePass<string name> : Pass<"asctile-" # name> {
  let dependentDialects = ["::tilewright::asctile::AscTileDialect"];
}

#endif // TILEWRIGHT_TRANSFORMS_TILEPASS_TD
