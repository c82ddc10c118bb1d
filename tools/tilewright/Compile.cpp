// `tilewright compile`: writes a kernel in one of its target's forms.

#include "Command.h"

#include "Backends/Native/Backends.h"
#include "Support/CrashGuard.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tilewright;
using namespace tilewright::cli;

namespace {

Expected<StringRef> formOf(const CommandLine &line, const Target &target) {
  // The default comes first.
  SmallVector<StringRef> forms{"llvm", "asm", "obj", "mlir"};
  if (target.kind == Target::Ascend)
    forms = {"ascendc", "mlir", "project"};
  StringRef form = line.get("emit", forms.front());
  if (is_contained(forms, form))
    return form;
  return usageError("'--emit' for " + target.name + " takes " +
                    join(forms, ", ") + ", but got '" + form + "'");
}

Error writeProject(const CommandLine &line, Program &program,
                   const Aliasing &aliasing) {
  if (line.get("o", "-") == "-")
    return usageError("'--emit project' needs '-o FOLDER'");
  int64_t blocks = TW_TRY(blocksOf(line));
  KernelArguments saved;
  if (auto words = ArrayRef(line.operands).drop_front(); !words.empty())
    saved = TW_TRY(KernelArguments::parse(words, program.parameters()));
  Aliasing used =
      saved.arguments.empty() ? aliasing : Aliasing::of(saved.arguments);
  TW_TRY(compileAndPrintRemarks(program, used));
  catchInterrupts();
  return program.exportProject(line.get("o"), aliasing, saved.arguments, blocks,
                               &interrupted, inputsOf(line, saved));
}

Error writeEmitted(const CommandLine &line, const Emitted &emitted) {
  StringRef path = line.get("o", "-");
  if (path == "-")
    return writeToStandardOutput(emitted.contents);
  OutputFiles files(sys::path::parent_path(path), inputsOf(line));
  TW_TRY(files.addNamed(path, emitted.contents));
  if (!emitted.header.empty() && !OutputFiles::isStream(path)) {
    SmallString<256> header(path);
    sys::path::replace_extension(header, "h");
    if (header == path)
      return usageError("'" + path + "' is the name of the object's header");
    TW_TRY(files.add(header, {emitted.header}));
  }
  return files.commit();
}

} // namespace

Error cli::compile(const CommandLine &line) {
  // Nothing is launched, so there is nothing for the cache to save.
  Options options = line.options;
  options.alwaysCompile = true;
  options.keepsLoweredIR = line.get("emit", "") == "mlir";
  std::unique_ptr<Program> loaded = TW_TRY(loadProgram(line, options));
  Program &program = *loaded;
  StringRef form = TW_TRY(formOf(line, program.target()));
  if (form != "project" && line.operands.size() > 1)
    return usageError("unexpected '" + line.operands[1] +
                      "': 'compile' takes one FILE");

  Aliasing aliasing =
      line.has("no-alias") ? Aliasing::none(program.parameters()) : Aliasing();
  if (form == "project")
    return writeProject(line, program, aliasing);
  const Kernel &kernel = TW_TRY(compileAndPrintRemarks(program, aliasing));
  if (form == "mlir" || form == "ascendc")
    return writeEmitted(line,
                        {form == "mlir" ? kernel.loweredIR : kernel.source});
  Emitted emitted;
  auto code = form == "llvm"  ? native::CodeForm::OptimizedIR
              : form == "asm" ? native::CodeForm::Assembly
                              : native::CodeForm::Object;
  auto emit = [&] { return emitMachineCode(kernel, code, emitted); };
  TW_TRY(runGuarded(emit, [&] { return program.tileIR(); }));
  return writeEmitted(line, emitted);
}
