// Writes a CANN project around one Ascend kernel.

#pragma once

#include "Support/OutputFiles.h"
#include "tilewright/Launch/Aliasing.h"
#include "tilewright/Launch/Kernel.h"
#include "tilewright/Pipelines/Options.h"

namespace tilewright {

/// A compiled kernel, and what it was compiled from.
struct Project {
  const Kernel &kernel;
  const Aliasing &aliasing;
  const Options &options;
  std::string tileIR;
};

/// A launch to save in a project, for its checking program.
struct LaunchToSave {
  llvm::ArrayRef<Argument> arguments;
  int64_t blocks;
  /// Gives the expected results; it gets copies of the arguments.
  llvm::function_ref<llvm::Error(llvm::ArrayRef<Argument>)> run;
};

/// Fails unless `arguments` suit the parameters, and alias no more than that.
llvm::Error checkSavable(llvm::ArrayRef<Parameter> parameters,
                         const Aliasing &aliasing,
                         std::vector<Argument> arguments);

/// Commits `files`. A launch with no arguments is not saved.
llvm::Error writeProject(OutputFiles &files, llvm::StringRef folder,
                         const Project &project, const LaunchToSave &launch,
                         const std::atomic<bool> *cancel);

/// The parameters' names, made distinct and safe in C++, in a PyTorch schema
/// and as file names.
std::vector<std::string> projectNamesOf(llvm::ArrayRef<Parameter> parameters);

/// Defines a `findOverrun` for the `Signature`, over runtime/project/extents.h.
llvm::Expected<std::string> writeOverrunTest(const Project &project);

llvm::Error addProjectSources(OutputFiles &files, llvm::StringRef folder,
                              const Project &project);

} // namespace tilewright
