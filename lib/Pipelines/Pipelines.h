// The order of the passes, as named stages that `tilewright-opt` can run too.

#pragma once

#include "Target/Chip.h"
#include "tilewright/Pipelines/Options.h"

#include "mlir/Pass/PassManager.h"

#include <set>

namespace tilewright {

/// Adds passes to a module's pipeline, nesting those that run on functions.
class Schedule {
public:
  Schedule(mlir::OpPassManager &passes, const Options &options)
      : options(options), passes(passes) {}

  void add(std::unique_ptr<mlir::Pass> pass);
  /// Adds a pass that only makes the code better, unless `disable-passes`
  /// names it. The op suite checks that results are the same without it.
  void addOptional(std::unique_ptr<mlir::Pass> pass);
  void canonicalize();
  /// Canonicalizes and merges common subexpressions.
  void cleanUp();
  /// Adds the passes that `between-stages` names.
  void endStage();

  const Options &options;
  /// Null unless the pipeline is for Ascend.
  const Chip *chip = Chip::lookup(options.target);
  /// Those that `addOptional` has met.
  std::vector<llvm::StringRef> optionalFlags;

private:
  mlir::OpPassManager &passes;
};

/// The stage that every target shares; `cpu` and `sme` fork after it.
void addImportStage(Schedule &schedule);

/// Every stage from tile IR to `ascendc` IR that is ready to print.
void buildAscendPipeline(mlir::OpPassManager &passes, const Options &options);

/// The flags that `disable-passes` takes. Only Ascend's stages have any.
std::set<llvm::StringRef> optionalPasses();

/// The flags that `between-stages` takes.
inline constexpr llvm::StringLiteral kBetweenStages[] = {
    "canonicalize", "cse", "loop-invariant-code-motion"};

/// Tells the rest of an Ascend pipeline its chip. With an empty `target`, the
/// module must be for the default architecture.
std::unique_ptr<mlir::Pass> createSelectChipPass(llvm::StringRef target = {});

/// Inlines, without upstream's canonicalization of each callee.
std::unique_ptr<mlir::Pass> createInlinePass();

/// Makes `build` available as `--flag="option=value ..."`.
void registerPipeline(
    llvm::StringRef flag, llvm::StringRef description,
    std::function<void(mlir::OpPassManager &, const Options &)> build);

void registerPipelines();

} // namespace tilewright
