// What a launch on `cpu` or `sme` needs to know about its kernel, and the two
// ways to run one.

#pragma once

#include "Launch/Backend.h"
#include "tilewright/native/Blocks.h"

namespace tilewright::native {

/// Fills in the details of `kernel` from what the passes left on the module.
void recordDetails(mlir::ModuleOp lowered, const Options &options,
                   Kernel &kernel);

using Words = llvm::SmallVector<uint64_t, 64>;

/// The words of `TilewrightEntry`, and then a context's `layouts`. `starts`
/// gets the first word of each argument, and lastly that of the layouts.
Words packArguments(llvm::ArrayRef<Argument> arguments, bool isRanked,
                    llvm::SmallVectorImpl<size_t> &starts);

/// The error for a fault that a launch ended with, or success for zero.
llvm::Error explainFault(const Kernel &kernel, const TilewrightContext &context,
                         int64_t block);
/// Fails if the kernel needs a thread for each block, and those are too many.
llvm::Error checkBlockCount(const NativeDetails &details, int64_t blocks);

/// Makes the linker for the next `loadObjects`.
void warmUpLinking();
/// Links a kernel's objects into this process.
llvm::Expected<std::unique_ptr<Executable>>
loadObjects(const Kernel &kernel, llvm::ArrayRef<llvm::StringRef> objects);

/// The path of QEMU, or an error that says how to get it.
llvm::Expected<std::string> findEmulator();
/// A static AArch64 program that runs launches of the kernel in `object`.
llvm::Expected<std::string> linkRunner(const Kernel &kernel,
                                       llvm::StringRef object,
                                       const std::atomic<bool> *cancel);
llvm::Expected<std::unique_ptr<Executable>> loadRunner(const Kernel &kernel,
                                                       llvm::StringRef program);

/// A file of runtime/native or runtime/sme, as installed.
llvm::Expected<std::string> readRuntimeSource(llvm::StringRef name);
/// The C header of `--emit obj`.
llvm::Expected<std::string> writeHeader(const Kernel &kernel);

} // namespace tilewright::native
