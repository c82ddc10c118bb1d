// The builds of one kernel, kept in memory and in the disk cache.

#pragma once

#include "Launch/Compile.h"

#include <list>
#include <mutex>

namespace tilewright {

/// The kernel, compiled for one pattern of aliasing.
struct Variant {
  Aliasing aliasing;
  /// Held while compiling or loading.
  std::timed_mutex mutex;
  std::optional<Kernel> kernel;
  std::unique_ptr<Executable> executable;
  /// Once this is set, nothing above changes.
  std::atomic<bool> isLoaded = false;
};

/// Any thread may use this. A variant lives as long as it does.
class Variants {
public:
  /// `parsed` is the source, if it has been parsed already.
  explicit Variants(Compilation compilation,
                    std::unique_ptr<ParsedModule> parsed = {})
      : compilation(std::move(compilation)), spareModule(std::move(parsed)) {}

  llvm::Expected<const Kernel &> compile(const Aliasing &aliasing,
                                         const std::atomic<bool> *cancel);
  /// The result has its `kernel` and its `executable`.
  llvm::Expected<const Variant &> load(const Aliasing &aliasing,
                                       const std::atomic<bool> *cancel);
  bool isLoaded(const Aliasing &aliasing) { return find(aliasing).isLoaded; }

  const Compilation compilation;

private:
  /// It may be neither compiled nor loaded yet.
  Variant &find(const Aliasing &aliasing);
  llvm::Error loadKernel(Variant &variant, const std::atomic<bool> *cancel);
  llvm::Error loadBinary(Variant &variant, const std::atomic<bool> *cancel);

  /// `lockAgainstFork` guards these.
  std::list<Variant> variants;
  std::unique_ptr<ParsedModule> spareModule;
};

} // namespace tilewright
