// Binds the driver's programs, options and targets.

#include "Calls.h"
#include "Launch.h"

#include "Support/DiskCache.h"
#include "Support/Environment.h"
#include "Support/Installation.h"
#include "Support/OutputFiles.h"

#include "llvm/Support/Path.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

using namespace tilewright;
using namespace tilewright::python;

namespace {

using Settings = std::vector<std::pair<std::string, std::string>>;

template <typename T>
T valueOf(llvm::Expected<T> result) {
  check(result.takeError());
  return std::forward<T>(*result);
}

using Cancel = const std::atomic<bool> *;

void perform(DriverCall::Work work) { check(DriverCall().run(work)); }

llvm::StringRef textOf(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

Options optionsOf(const Settings &settings) {
  Options options;
  for (const auto &[name, value] : settings)
    check(options.set(name, value));
  return options;
}

/// From a `Builder`, or from the text of tile IR.
std::unique_ptr<Program> makeProgram(nb::handle source,
                                     const Settings &settings) {
  std::string text;
  Options options = optionsOf(settings);
  ParsedModule built =
      nb::try_cast(source, text) ? ParsedModule() : finish(source);
  std::unique_ptr<Program> program;
  perform([&](Cancel) {
    return (built.module ? Program::fromModule(std::move(built.context),
                                               built.module.release(), options)
                         : Program::fromText(text, "<ir>", options))
        .moveInto(program);
  });
  return program;
}

std::string cacheKeyOf(const std::vector<std::string> &parts) {
  llvm::SmallVector<llvm::StringRef> all(parts.begin(), parts.end());
  all.push_back(compilerFingerprint());
  return DiskCache::keyOf(all);
}

const Kernel &compile(Program &program, nb::handle values) {
  Aliasing aliasing = Aliasing::of(
      PassedValues::of(values).argumentsFor(program.parameters(), {1, 1, 1}));
  const Kernel *kernel = nullptr;
  perform([&](Cancel cancel) {
    llvm::Expected<const Kernel &> compiled = program.compile(aliasing, cancel);
    if (compiled)
      kernel = &*compiled;
    return compiled.takeError();
  });
  return *kernel;
}

std::tuple<std::string, std::string, std::string> profile(Program &program,
                                                          nb::handle values,
                                                          const Grid &grid,
                                                          bool wantsTrace) {
  Profile measured;
  measured.wantsTrace = wantsTrace;
  launch(program, PassedValues::of(values), grid, &measured);
  return {measured.printReport(), std::move(measured.trace),
          std::move(measured.html)};
}

void exportProject(Program &program, const nb::bytes &folder, nb::handle values,
                   const Grid &grid) {
  PassedValues passed = PassedValues::of(values);
  auto arguments = passed.argumentsFor(program.parameters(), grid);
  llvm::StringRef path = textOf(folder);
  perform([&](Cancel cancel) {
    return program.exportProject(path, {}, arguments, grid[0], cancel);
  });
}

/// One file, which is checked when this is made.
class Output {
public:
  Output(const nb::bytes &path, bool isNamed)
      : files(llvm::sys::path::parent_path(textOf(path))) {
    check(isNamed ? files.addNamed(textOf(path), contents)
                  : files.addLater(textOf(path), contents));
  }

  void write(std::string text) {
    contents = std::move(text);
    perform([&](Cancel cancel) { return files.commit(cancel); });
  }

private:
  OutputFiles files;
  std::string contents;
};

template <Severity Wanted>
nb::list messagesOf(const Kernel &kernel) {
  nb::list messages;
  for (const Message &message : kernel.remarks)
    if (message.severity == Wanted)
      messages.append(toPython(message));
  return messages;
}

void bindKernel(nb::module_ &module) {
  nb::class_<Kernel>(module, "Kernel")
      .def_ro("source", &Kernel::source)
      .def_prop_ro("memory",
                   [](const Kernel &kernel) {
                     nb::dict bytes;
                     for (const MemoryUse &use : kernel.memory)
                       bytes[use.buffer.c_str()] = use.bytes;
                     return bytes;
                   })
      .def_prop_ro("warnings", messagesOf<Severity::Warning>)
      .def_prop_ro("remarks", messagesOf<Severity::Remark>);
}

} // namespace

void python::bindProgram(nb::module_ &module) {
  DriverCall::install();
  bindKernel(module);
  nb::class_<Output>(module, "Output")
      .def(nb::init<const nb::bytes &, bool>(), nb::arg(), nb::arg("is_named"))
      .def("write", &Output::write);
  nb::class_<Program>(module, "Program")
      .def_static("create", makeProgram)
      .def_prop_ro("target",
                   [](Program &program) { return program.target().name.str(); })
      .def_prop_ro("tile_ir", &Program::tileIR)
      .def_prop_ro(
          "takes_grid",
          [](Program &program) { return takesGrid(program.parameters()); })
      .def("compile", compile, nb::rv_policy::reference_internal)
      .def("launch",
           [](Program &program, nb::handle values, const Grid &grid) {
             launch(program, PassedValues::of(values), grid);
           })
      .def("profile", profile)
      .def("export", exportProject);

  module.def("version", [] { return version().str(); });
  module.def("cache_get", [](const std::vector<std::string> &key) {
    return DiskCache::fromEnvironment().get(cacheKeyOf(key));
  });
  module.def("cache_put",
             [](const std::vector<std::string> &key, const std::string &value) {
               DiskCache cache = DiskCache::fromEnvironment();
               perform([&](Cancel) {
                 cache.put(cacheKeyOf(key), value);
                 return llvm::Error::success();
               });
             });
  module.def("default_threads", environment::threads);
  module.def("is_pyasc_option", [](const std::string &name) {
    return Options::isPyAscName(name);
  });
  module.def("is_option",
             [](const std::string &name) { return Options::accepts(name); });
  module.def("read_option", [](const Settings &settings, const char *flag) {
    return optionsOf(settings).get(flag);
  });
  module.def("target_name", [](const std::string &name) {
    return valueOf(Target::lookup(name)).name.str();
  });
  module.def("is_modelled", [](const std::string &name) {
    return valueOf(Target::lookup(name)).chip != nullptr;
  });
  module.def("targets", [] {
    std::vector<std::pair<std::string, bool>> targets;
    for (const Target &target : Target::all())
      targets.emplace_back(target.name, target.chip != nullptr);
    return targets;
  });
}
