// The rules that a pass keeps in other files, one file for each family of ops.

#pragma once

#include "Ascend/Lower/Lowering.h"

namespace tilewright::asclower {

// Of `asclower-asctile`.
void addShapeRules(LoweringRules &rules);
void addReductionRules(LoweringRules &rules);
void addDebugRules(LoweringRules &rules);

// Of `asclower-asctile-data-transfer`.
void addIndexedTransferRules(LoweringRules &rules);

} // namespace tilewright::asclower
