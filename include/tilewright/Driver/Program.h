// The driver's entry point: a kernel's source with its options, which compiles
// on demand and launches.

#pragma once

#include "tilewright/Launch/Aliasing.h"
#include "tilewright/Launch/Kernel.h"
#include "tilewright/Pipelines/Options.h"

#include "mlir/IR/BuiltinOps.h"

#include <memory>

namespace tilewright {

/// A program keeps one compiled kernel for each pattern of aliasing that it has
/// met, so keep the program to make a repeat launch cheap. Behind it stands the
/// disk cache, keyed on the IR with its locations, the options and the build of
/// the compiler. All methods may be called from several threads at once.
class Program {
public:
  /// `kernel` names the function, and may be empty if there is only one.
  static llvm::Expected<std::unique_ptr<Program>>
  fromText(llvm::StringRef text, llvm::StringRef fileName,
           const Options &options, llvm::StringRef kernel = {});
  /// Takes over `module` and its context, whose dialects the first compile then
  /// need not load again.
  static llvm::Expected<std::unique_ptr<Program>>
  fromModule(std::unique_ptr<mlir::MLIRContext> context, mlir::ModuleOp module,
             const Options &options, llvm::StringRef kernel = {});
  ~Program();

  const Target &target() const;
  const Options &options() const;
  llvm::ArrayRef<Parameter> parameters() const;
  /// The IR that went in, as text that `tilewright run` takes.
  std::string tileIR() const;

  /// Compiles for arrays that alias in this way; runs nothing. The
  /// kernel lives as long as the program.
  llvm::Expected<const Kernel &>
  compile(const Aliasing &aliasing = {},
          const std::atomic<bool> *cancel = nullptr);

  /// Whether a launch with these arguments has nothing to compile.
  bool isLoaded(llvm::ArrayRef<Argument> arguments) const;

  /// Checks the arguments, compiles for their aliasing if need be, and runs.
  llvm::Error launch(llvm::ArrayRef<Argument> arguments, const Launch &launch);

  /// Writes a CANN project for an Ascend kernel into `folder`. Given
  /// `arguments`, which it leaves unchanged, it holds the code that a launch
  /// with them runs, and also saves them and the simulator's results for the
  /// project's checking program. They must keep what `aliasing` promises.
  /// `inputs` are the files that all this came from; see `OutputFiles`.
  llvm::Error exportProject(llvm::StringRef folder, const Aliasing &aliasing,
                            llvm::ArrayRef<Argument> arguments = {},
                            int64_t blocks = 1,
                            const std::atomic<bool> *cancel = nullptr,
                            llvm::ArrayRef<std::string> inputs = {});

private:
  struct State;
  explicit Program(std::unique_ptr<State> state);
  std::unique_ptr<State> state;
};

} // namespace tilewright
