// Compiles and builds each variant once, unless the disk cache has it.

#include "Launch/Variants.h"

#include "Launch/KernelCodec.h"
#include "Support/DiskCache.h"
#include "Support/Environment.h"
#include "Support/Installation.h"
#include "Support/Try.h"

using namespace llvm;
using namespace tilewright;

/// Runs `work` once no other thread is compiling the variant.
static Error withVariant(Variant &variant, const std::atomic<bool> *cancel,
                         function_ref<Error()> work) {
  TW_TRY(environment::check());
  CompilerScope scope;
  std::unique_lock lock(variant.mutex, std::defer_lock);
  while (!lock.try_lock_for(std::chrono::milliseconds(10)))
    if (cancel && *cancel)
      return makeError(ErrorKind::Cancelled, "cancelled");
  return work();
}

static DiskCache diskCacheFor(const Options &options) {
  return options.alwaysCompile ? DiskCache({}, 0)
                               : DiskCache::fromEnvironment();
}

Variant &Variants::find(const Aliasing &aliasing) {
  std::unique_lock lock = lockAgainstFork();
  for (Variant &variant : variants)
    if (variant.aliasing == aliasing)
      return variant;
  variants.emplace_back().aliasing = aliasing;
  return variants.back();
}

Error Variants::loadKernel(Variant &variant, const std::atomic<bool> *cancel) {
  if (variant.kernel)
    return Error::success();
  std::unique_lock lock = lockAgainstFork();
  std::unique_ptr<ParsedModule> parsed = std::move(spareModule);
  lock.unlock();

  const Options &options = compilation.options;
  std::string key = DiskCache::keyOf(
      {"kernel", compilerFingerprint(), compilation.backend->hostKey(),
       compilation.source->bytes, compilation.source->fileName,
       compilation.blank.name, options.pipelineOptions(),
       variant.aliasing.key(), options.get("remarks")});
  DiskCache cache = diskCacheFor(options);
  bool mustRunPasses =
      options.printIRBeforeAll || options.verifyEach || options.keepsLoweredIR;
  std::optional<std::string> stored =
      mustRunPasses ? std::nullopt : cache.get(key);
  Kernel kernel = compilation.blank;
  if (!stored || !decodeKernel(*stored, kernel)) {
    kernel =
        TW_TRY(compilation.lower(variant.aliasing, cancel, std::move(parsed)));
    cache.put(key, encodeKernel(kernel));
  }
  variant.kernel = std::move(kernel);
  return Error::success();
}

std::string Backend::binaryKey(const Kernel &kernel) const {
  return compilerFingerprint().str() + hostKey() + encodeKernel(kernel);
}

Error Variants::loadBinary(Variant &variant, const std::atomic<bool> *cancel) {
  const Kernel &kernel = *variant.kernel;
  const Backend &backend = *compilation.backend;
  DiskCache cache = diskCacheFor(compilation.options);
  // Holds the key of the latest build, for a machine that has no tools.
  std::string latest = DiskCache::keyOf(
      {"binary", kernel.target->name, backend.binaryKey(kernel)});
  std::optional<std::string> tools = expectedToOptional(backend.toolchainKey());
  std::string key = tools ? DiskCache::keyOf({latest, *tools})
                          : cache.get(latest).value_or(latest);
  // What does not load may be from a toolchain that a wrapper hides.
  std::optional<std::string> binary = cache.get(key);
  if (binary &&
      !errorToBool(backend.load(kernel, *binary).moveInto(variant.executable)))
    return Error::success();

  TW_TRY(compilation.guard(variant.aliasing, [&] {
    return backend.buildBinary(kernel, cancel).moveInto(binary);
  }));
  cache.put(key, *binary);
  if (tools && !tools->empty())
    cache.put(latest, key);
  return backend.load(kernel, *binary).moveInto(variant.executable);
}

Expected<const Kernel &> Variants::compile(const Aliasing &aliasing,
                                           const std::atomic<bool> *cancel) {
  Variant &variant = find(aliasing);
  TW_TRY(withVariant(variant, cancel,
                     [&] { return loadKernel(variant, cancel); }));
  return *variant.kernel;
}

Expected<const Variant &> Variants::load(const Aliasing &aliasing,
                                         const std::atomic<bool> *cancel) {
  Variant &variant = find(aliasing);
  if (variant.isLoaded)
    return variant;
  TW_TRY(compile(aliasing, cancel));
  TW_TRY(withVariant(variant, cancel, [&] {
    return variant.executable ? Error::success() : loadBinary(variant, cancel);
  }));
  variant.isLoaded = true;
  return variant;
}
