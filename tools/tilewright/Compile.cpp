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
  return makeError(ErrorKind::Usage, "'--emit' for " + target.name + " takes " +
                                         join(forms, ", ") + ", but got '" +
                                         form + "'");
}

Error writeProject(const CommandLine &line, Program &program,
                   const Aliasing &aliasing) {
  if (line.get("o", "-") == "-")
    return makeError(ErrorKind::Usage, "'--emit project' needs '-o FOLDER'");
  Expected<int64_t> blocks = blocksOf(line);
  if (!blocks)
    return blocks.takeError();
  KernelArguments saved;
  if (auto words = ArrayRef(line.operands).drop_front(); !words.empty())
    if (Error error =
            KernelArguments::parse(words, program.parameters()).moveInto(saved))
      return error;
  Aliasing used =
      saved.arguments.empty() ? aliasing : Aliasing::of(saved.arguments);
  if (Error error = compileAndPrintRemarks(program, used).takeError())
    return error;
  catchInterrupts();
  return program.exportProject(line.get("o"), aliasing, saved.arguments,
                               *blocks, &interrupted, inputsOf(line, saved));
}

Error writeEmitted(const CommandLine &line, const Emitted &emitted) {
  StringRef path = line.get("o", "-");
  if (path == "-")
    return writeToStandardOutput(emitted.contents);
  OutputFiles files(sys::path::parent_path(path), inputsOf(line));
  if (Error error = files.addNamed(path, emitted.contents))
    return error;
  if (!emitted.header.empty() && !OutputFiles::isStream(path)) {
    SmallString<256> header(path);
    sys::path::replace_extension(header, "h");
    if (header == path)
      return makeError(ErrorKind::Usage,
                       "'" + path + "' is the name of the object's header");
    if (Error error = files.add(header, {emitted.header}))
      return error;
  }
  return files.commit();
}

} // namespace

Error cli::compile(const CommandLine &line) {
  // Nothing is launched, so there is nothing for the cache to save.
  Options options = line.options;
  options.alwaysCompile = options.keepsLoweredIR = true;
  Expected<std::unique_ptr<Program>> loaded = loadProgram(line, options);
  if (!loaded)
    return loaded.takeError();
  Program &program = **loaded;
  Expected<StringRef> form = formOf(line, program.target());
  if (!form)
    return form.takeError();
  if (*form != "project" && line.operands.size() > 1)
    return makeError(ErrorKind::Usage, "unexpected '" + line.operands[1] +
                                           "': 'compile' takes one FILE");

  Aliasing aliasing =
      line.has("no-alias") ? Aliasing::none(program.parameters()) : Aliasing();
  if (*form == "project")
    return writeProject(line, program, aliasing);
  Expected<const Kernel &> kernel = compileAndPrintRemarks(program, aliasing);
  if (!kernel)
    return kernel.takeError();
  if (*form == "mlir" || *form == "ascendc")
    return writeEmitted(line,
                        {*form == "mlir" ? kernel->loweredIR : kernel->source});
  Emitted emitted;
  auto code = *form == "llvm"  ? native::CodeForm::OptimizedIR
              : *form == "asm" ? native::CodeForm::Assembly
                               : native::CodeForm::Object;
  auto emit = [&] { return emitMachineCode(*kernel, code, emitted); };
  if (Error error = runGuarded(emit, [&] { return program.tileIR(); }))
    return error;
  return writeEmitted(line, emitted);
}
