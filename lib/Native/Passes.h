// The passes of the `cpu` and `sme` branch, and what they leave on the module.

#pragma once

#include "Support/Pass.h"

namespace tilewright::native {

/// On a lowered tile kernel, which takes the four extra arguments.
inline constexpr llvm::StringLiteral kIsLaunched = "native.launched";
/// On a function that holds a part of such a kernel.
inline constexpr llvm::StringLiteral kIsPart = "native.part";
/// On the module: the scratch memory that each thread needs.
inline constexpr llvm::StringLiteral kScratchBytes = "native.scratch_bytes";
/// On the module: for each run-time check, a dictionary of its `loc`, its
/// `text` and, for a check of bounds, the `argument` (-1 if unknown). Fault `n`
/// is entry `n - 1`.
inline constexpr llvm::StringLiteral kChecks = "native.checks";
/// On an assertion of `native-check-undefined`, and in its entry among the
/// checks: a dictionary of a second `loc` and `text`.
inline constexpr llvm::StringLiteral kNote = "native.note";
/// On a module that `native-keep-only-checks` has cut down: whether it still
/// writes to arrays.
inline constexpr llvm::StringLiteral kOnlyChecks = "native.only_checks";
/// On the module: the kernel has a barrier, may wait in a loop, or prints.
inline constexpr llvm::StringLiteral kHasBarrier = "native.has_barrier";
inline constexpr llvm::StringLiteral kPolls = "native.polls";
inline constexpr llvm::StringLiteral kPrints = "native.prints";

/// The symbol that runs one block of a kernel. It is a C identifier.
std::string entryNameOf(llvm::StringRef kernel);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Native/Passes.h.inc"

} // namespace tilewright::native
