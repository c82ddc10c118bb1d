// What the commands read and print alike.

#include "Command.h"

#include "Launch/Limits.h"
#include "Support/Files.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace tilewright;
using namespace tilewright::cli;

/// Stops soon past the limit on source, so that no input can fill the memory.
static Expected<std::string> readSource(StringRef path) {
  auto cannotRead = [&](Error cause) {
    return makeError(ErrorKind::Refused, "cannot read '" + path + "': " +
                                             toString(std::move(cause)));
  };
  Expected<sys::fs::file_t> file = path == "-"
                                       ? sys::fs::getStdinHandle()
                                       : sys::fs::openNativeFileForRead(path);
  if (!file)
    return cannotRead(file.takeError());
  std::string text;
  std::vector<char> chunk(1 << 16);
  while (text.size() <= kMaxSourceBytes) {
    Expected<size_t> count = sys::fs::readNativeFile(*file, chunk);
    if (!count)
      return cannotRead(count.takeError());
    if (*count == 0)
      break;
    text.append(chunk.data(), *count);
  }
  if (path != "-")
    (void)sys::fs::closeFile(*file);
  return text;
}

Expected<std::unique_ptr<Program>> cli::loadProgram(const CommandLine &line,
                                                    const Options &options) {
  if (line.operands.empty())
    return usageError("no FILE was given; see 'tilewright --help'");
  StringRef path = line.operands.front();
  std::string text = TW_TRY(readSource(path));
  return Program::fromText(text, path == "-" ? "<stdin>" : path, options,
                           line.get("kernel"));
}

Expected<const Kernel &> cli::compileAndPrintRemarks(Program &program,
                                                     const Aliasing &aliasing) {
  Expected<const Kernel &> kernel = program.compile(aliasing);
  if (kernel)
    for (const Message &remark : kernel->remarks)
      printMessage(errs(), remark);
  return kernel;
}

Error cli::writeToStandardOutput(StringRef text) {
  if (std::error_code error = writeAll(sys::fs::getStdoutHandle(), {text}))
    return makeError(ErrorKind::Environment,
                     "cannot write to standard output: " + error.message());
  return Error::success();
}
