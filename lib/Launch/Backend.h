// The seam between the driver and one kind of target.

#pragma once

#include "tilewright/Launch/Kernel.h"
#include "tilewright/Pipelines/Options.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

#include <thread>

namespace tilewright {

/// A kernel that is loaded and ready to run.
class Executable {
public:
  virtual ~Executable() = default;

  /// Runs every block. The arguments have been checked against the parameters,
  /// and `launch.blocks` is positive. May be called from several threads.
  virtual llvm::Error run(llvm::ArrayRef<Argument> arguments,
                          const Launch &launch, const Options &options) = 0;
};

/// The steps are, in order: `buildPipeline`, `translate`, `buildBinary` and
/// `load`. The driver caches the results of `translate` and of `buildBinary` on
/// disk, so a later step may run in another process.
class Backend {
public:
  virtual ~Backend() = default;

  /// How the target runs on this machine, for `tilewright targets`.
  virtual std::string describe(const Target &target) const = 0;
  /// What about this machine changes the code or the binary, for cache keys.
  virtual std::string hostKey() const { return {}; }

  /// Starts what makes `buildBinary` quicker, to run beside the passes.
  virtual std::jthread warmUp() const { return {}; }

  /// The module holds the kernel as its only public function, with the
  /// attributes `ascendc.aicore` and `ascendc.global`.
  virtual void buildPipeline(mlir::OpPassManager &passes,
                             const Options &options) const = 0;
  /// Fills in `source` and what follows it in `kernel`, whose name, target and
  /// parameters are set. Reports errors as MLIR diagnostics.
  virtual mlir::LogicalResult translate(mlir::ModuleOp lowered,
                                        const Options &options,
                                        Kernel &kernel) const = 0;

  /// What the binary depends on, tools aside: by default the compiler's build,
  /// `hostKey` and the whole kernel.
  virtual std::string binaryKey(const Kernel &kernel) const;
  /// What tells the outside tools of `buildBinary` from others; fails if they
  /// are missing.
  virtual llvm::Expected<std::string> toolchainKey() const { return ""; }
  /// Machine code for `load`.
  virtual llvm::Expected<std::string>
  buildBinary(const Kernel &kernel, const std::atomic<bool> *cancel) const = 0;
  /// `kernel` outlives the result; `binary` does not.
  virtual llvm::Expected<std::unique_ptr<Executable>>
  load(const Kernel &kernel, llvm::StringRef binary) const = 0;
};

} // namespace tilewright
