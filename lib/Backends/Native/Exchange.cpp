// Passes a launch's arrays to the emulated machine, and takes them back.

#include "Backends/Native/Exchange.h"

#include "Backends/Native/Launcher.h"
#include "Launch/Layout.h"
#include "Support/Try.h"

#include <fcntl.h>
#include <unistd.h>

using namespace llvm;
using namespace tilewright;
using namespace tilewright::native;

constexpr size_t kChunkBytes = 64 << 10;
/// The launch's `fault` until the runner replaces it. The exit status will not
/// do alone: a program that ignores SIGCHLD never learns of it.
constexpr int64_t kUnfinished = INT64_MIN;
static const char kZeros[kChunkBytes] = {};

static Error check(bool succeeded) {
  if (succeeded)
    return Error::success();
  return makeError(ErrorKind::Environment,
                   "cannot pass the arrays to the emulator through TMPDIR: " +
                       Twine(std::strerror(errno ? errno : ENOSPC)));
}

Exchange::Exchange(const std::string &path)
    : descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {}

Exchange::~Exchange() {
  if (descriptor >= 0)
    close(descriptor);
}

Error Exchange::write(const void *data, size_t bytes, size_t offset) {
  errno = 0;
  return check(pwrite(descriptor, data, bytes, offset) == ssize_t(bytes));
}

Error Exchange::read(void *data, size_t bytes, size_t offset) {
  return check(pread(descriptor, data, bytes, offset) == ssize_t(bytes));
}

Error Exchange::sendArray(const Argument &array, size_t offset,
                          bool isWritten) {
  for (size_t done = 0; done < array.bytes; done += kChunkBytes) {
    Chunk chunk{static_cast<char *>(array.data) + done, offset + done,
                std::min(kChunkBytes, array.bytes - done)};
    if (std::memcmp(chunk.host, kZeros, chunk.bytes) != 0) {
      chunk.before.assign(chunk.host, chunk.bytes);
      TW_TRY(write(chunk.before.data(), chunk.bytes, chunk.offset));
    }
    if (isWritten)
      writable.push_back(std::move(chunk));
  }
  return Error::success();
}

Error Exchange::send(ArrayRef<Argument> arguments, const Kernel &kernel,
                     int64_t blocks) {
  TW_TRY(check(descriptor >= 0));
  const NativeDetails &details = kernel.native;
  SmallVector<size_t> starts;
  std::vector<TilewrightFileWord> words;
  for (uint64_t word : packArguments(arguments, details.isRanked, starts))
    words.push_back({word, false});
  TilewrightLaunchFile header{};
  header.launch.context.fault = kUnfinished;
  header.launch.blocks = blocks;
  header.launch.scratchBytes = details.scratchBytes;
  header.hasBarrier = details.hasBarrier;
  header.polls = details.polls;
  header.hasIntegerProducts = details.hasIntegerProducts;
  header.wordCount = words.size();
  header.firstLayout = starts.back();
  size_t wordBytes = words.size() * sizeof(TilewrightFileWord);

  // Arrays that overlap on the host overlap in the same way in the file.
  size_t fileEnd = sizeof header + wordBytes;
  for (const ArrayGroup &group : groupArrays(kernel.parameters, arguments)) {
    size_t groupStart = alignTo(fileEnd, 64);
    fileEnd = groupStart + group.bytes;
    for (size_t i : group.indices) {
      size_t offset = groupStart + group.offsetOf(arguments[i]);
      words[starts[i]] = words[starts[i] + 1] = {offset, true};
      TW_TRY(sendArray(arguments[i], offset, kernel.parameters[i].isWritten));
    }
  }
  TW_TRY(write(&header, sizeof header, 0));
  TW_TRY(write(words.data(), wordBytes, sizeof header));
  return check(ftruncate(descriptor, fileEnd) == 0);
}

Expected<TilewrightLaunch> Exchange::receive() {
  TilewrightLaunchFile header;
  TW_TRY(read(&header, sizeof header, 0));
  if (header.launch.context.fault == kUnfinished)
    return makeError(ErrorKind::Environment,
                     "the emulator ended before the kernel did");
  std::vector<char> after(kChunkBytes);
  for (const Chunk &chunk : writable) {
    TW_TRY(read(after.data(), chunk.bytes, chunk.offset));
    const char *before = chunk.before.empty() ? kZeros : chunk.before.data();
    if (std::memcmp(after.data(), before, chunk.bytes) == 0)
      continue;
    // Byte by byte, since other threads may use the gaps of a strided array.
    for (size_t i = 0; i < chunk.bytes; ++i)
      if (after[i] != before[i])
        chunk.host[i] = after[i];
  }
  return header.launch;
}
