// The source files of a CANN project around one Ascend kernel.

#pragma once

#include "Export/Project.h"
#include "Support/Files.h"
#include "Support/OutputFiles.h"

namespace tilewright {

/// The parameters' names, made distinct and safe in C++, in a PyTorch schema
/// and as file names.
std::vector<std::string> projectNamesOf(llvm::ArrayRef<Parameter> parameters);

/// Defines a `findOverrun` for the `Signature`, over runtime/project/extents.h.
llvm::Expected<std::string> writeOverrunTest(const Project &project);

llvm::Error addProjectSources(OutputFiles &files, llvm::StringRef folder,
                              const Project &project);

} // namespace tilewright
