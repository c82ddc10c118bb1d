// Gives each attribute its one spelling, and refuses those that mean nothing.

#include "Dialect/AscTile/Debugging.h"
#include "Dialect/AscTile/PatchOps.h"
#include "Transforms/Rewrites.h"
#include "Transforms/StorageFormats.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/StringExtras.h"

#define GEN_PASS_DEF_IMPORTATTRIBUTES
#include "Import/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

constexpr StringLiteral kPrefix = "asctile.";

/// These change nothing on the wrong op: they are tags, or hints.
constexpr StringLiteral kOnAnyOp[] = {"asctile.alias_group",
                                      "asctile.cv_strategy",
                                      "asctile.explicit_sub_blocks",
                                      "asctile.gm_barrier",
                                      "asctile.hand_over",
                                      "asctile.has_bias",
                                      "asctile.is_bias",
                                      "asctile.is_matrix_a",
                                      "asctile.noalias",
                                      "asctile.omits_debug_ops",
                                      "asctile.on_chip_rows",
                                      "asctile.parallel",
                                      "asctile.rare",
                                      "asctile.reuse_source",
                                      "asctile.simulated_assertions",
                                      "asctile.simulated_format",
                                      "asctile.sub_block_part",
                                      "asctile.unroll_group",
                                      "asctile.unroll_iter",
                                      "asctile.unrolled_by",
                                      "asctile.unrolled_loop",
                                      "ascendc.masked",
                                      "ascendc.may_flush",
                                      "hivm.tile_mix_cube_num",
                                      "native.note"};

bool isTransposeFlag(StringRef name) {
  return llvm::is_contained({kTransposeA, kTransposeB, kTransposeAL0,
                             kTransposeBL0, kTransposeAL1, kTransposeBL1},
                            name);
}

bool appliesTo(Operation *op, StringRef name) {
  if (name == kUnrollFactor)
    return isa<scf::ForOp, scf::ExecuteRegionOp>(op);
  if (name == kFormats)
    return isa<PrintOp, DumpTensorOp>(op);
  if (name == kStoredAs)
    return isa<DumpTensorOp>(op);
  if (name == "asctile.by_rows")
    return isa<ReindexOp>(op);
  if (name == kSteps)
    return isa<LoadOp, StoreOp, AtomicRMWOp>(op);
  if (name == kTransposeDims)
    return isa<LoadOp, StoreOp, StoreFixpipeOp>(op);
  if (!isTransposeFlag(name))
    return llvm::is_contained(kOnAnyOp, name);
  auto load = dyn_cast<LoadOp>(op);
  // These only note that a copy out of L1 transposes.
  if (load && name != kTransposeAL1 && name != kTransposeBL1)
    return isTileIn(load, Memory::L1) || isTileIn(load, Memory::Auto);
  return isa<LoadOp, CopyOp>(op);
}

/// `transposeA` and `unroll_factor` get the prefix, and snake case.
std::string standardName(StringRef name) {
  if (name.contains('.') && !name.consume_front(kPrefix))
    return name.str();
  return kPrefix.str() + llvm::convertToSnakeFromCamelCase(name);
}

/// Null for a flag that is set to false.
Attribute standardValue(Operation *op, StringRef name, Attribute value) {
  Builder builder(op);
  if (auto flag = dyn_cast<BoolAttr>(value))
    return flag.getValue() ? builder.getUnitAttr() : Attribute();
  if (name == kTransposeDims && isa<ArrayAttr>(value))
    return builder.getDenseI32ArrayAttr(
        llvm::to_vector_of<int32_t>(transposeDimsOf(op)));
  return value;
}

LogicalResult importAttributes(Operation *op) {
  bool isOurs = llvm::is_contained({"asctile", "ascendc", "arm_sme"},
                                   op->getName().getDialectNamespace());
  for (NamedAttribute given : llvm::to_vector(op->getDiscardableAttrs())) {
    StringRef spelling = given.getName();
    std::string name = standardName(spelling);
    if (!isOurs && !spelling.starts_with(kPrefix) && name != kUnrollFactor)
      continue;
    if (!appliesTo(op, name))
      return emitError(op->getLoc())
             << "this '" << op->getName() << "' takes no attribute '"
             << spelling << "'";
    if (name != spelling && op->hasAttr(name))
      return emitError(op->getLoc())
             << "'" << spelling << "' repeats '" << name << "'";
    op->removeAttr(spelling);
    op->setAttr(name, given.getValue());
    if (Attribute value = standardValue(op, name, given.getValue()))
      op->setAttr(name, value);
    else
      op->removeAttr(name);
    // The verifier has not seen it under this name.
    if (name == kTransposeDims && name != spelling &&
        failed(op->getName().verifyInvariants(op)))
      return failure();
  }
  return success();
}

LogicalResult checkParameters(FunctionOpInterface function) {
  for (unsigned index = 0; index < function.getNumArguments(); ++index)
    for (NamedAttribute given : function.getArgAttrs(index))
      if (StringRef name = given.getName();
          name.starts_with(kPrefix) && !llvm::is_contained(kOnAnyOp, name))
        return emitError(function.getLoc())
               << "a parameter takes no attribute '" << name << "'";
  return success();
}

} // namespace

TW_PASS(asctile, ImportAttributes, Operation *root) {
  bool hasFailed = false;
  for (Operation *op : collectInOrder(root)) {
    auto function = dyn_cast<FunctionOpInterface>(op);
    hasFailed |= failed(importAttributes(op)) ||
                 (function && failed(checkParameters(function)));
  }
  return failure(hasFailed);
}

} // namespace tilewright::asctile
