// Builds IR for Python through one generic `create`. Python holds only indices
// into the builder's tables, so no handle can outlive what it names.

#include "Bindings.h"
#include "Launch.h"

#include "Analysis/BoundsAnalysis.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/StringMap.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

using namespace mlir;
using namespace tilewright;
using namespace tilewright::python;

namespace {

using Handle = size_t;
using Handles = std::vector<Handle>;
using Texts = std::vector<std::string_view>;
using NamedTexts = std::vector<std::pair<std::string_view, std::string_view>>;

class IRBuilder {
public:
  /// The handle of the module's own block.
  static constexpr Handle kModuleBody = 0;

  IRBuilder() {
    built.module = ModuleOp::create(UnknownLoc::get(context()));
    blocks.emplace_back();
  }

  ~IRBuilder() {
    if (built.module)
      built.module->getBody()->dropAllReferences();
    dropLooseBlocks();
  }

  Handle location(const nb::bytes &file, unsigned line, unsigned column,
                  unsigned endLine, unsigned endColumn,
                  std::optional<Handle> caller) {
    Location range =
        FileLineColRange::get(context(), StringRef(file.c_str(), file.size()),
                              line, column, endLine, endColumn);
    locations.push_back(
        caller ? Location(CallSiteLoc::get(range, locations.at(*caller)))
               : range);
    return locations.size() - 1;
  }

  std::pair<Handle, Handles> newBlock(const Texts &argumentTypes,
                                      const Texts &names, Handle location) {
    Block &block = *blocks.emplace_back(std::make_unique<Block>());
    for (auto [index, type] : llvm::enumerate(argumentTypes)) {
      Location where = locations.at(location);
      if (index < names.size())
        where = NameLoc::get(StringAttr::get(context(), names[index]), where);
      block.addArgument(typeOf(type), where);
    }
    return {blocks.size() - 1, remember(block.getArguments())};
  }

  Handle addArgument(Handle block, unsigned index, std::string_view type,
                     std::string_view name, Handle location) {
    Location where =
        NameLoc::get(StringAttr::get(context(), name), locations.at(location));
    return remember(detached(block)->insertArgument(index, typeOf(type), where))
        .front();
  }

  /// Puts the ops of `prologue` first in `block`, and its `value` in the place
  /// of that block's last argument.
  void defineLastArgument(Handle block, Handle prologue, Handle value) {
    Block &body = *detached(block);
    body.getOperations().splice(body.begin(),
                                detached(prologue)->getOperations());
    body.getArguments().back().replaceAllUsesWith(values.at(value));
    analysis.forget(body.getArguments().back());
    body.eraseArgument(body.getNumArguments() - 1);
  }

  Handles create(Handle parent, std::string_view name, const Handles &operands,
                 const std::vector<int32_t> &segments, const Texts &results,
                 const NamedTexts &namedAttributes, const Handles &regions,
                 Handle location) {
    OperationState state(locations.at(location), opNamed(name));
    for (Handle operand : operands)
      state.addOperands(values.at(operand));
    for (std::string_view type : results)
      state.addTypes(typeOf(type));
    for (auto [key, text] : namedAttributes)
      state.addAttribute(key, attributeOf(text));
    if (state.name.hasTrait<OpTrait::AttrSizedOperandSegments>())
      state.addAttribute("operandSegmentSizes",
                         DenseI32ArrayAttr::get(context(), segments));
    Block &block =
        parent == kModuleBody ? *built.module->getBody() : *detached(parent);
    for (Handle region : regions)
      state.addRegion()->push_back(detached(region).release());
    Operation *op = Operation::create(state);
    block.push_back(op);
    // Asked in order, the analysis follows a chain of any length.
    for (Value result : op->getResults()) {
      analysis.of(result);
      analysis.ofOffset(result);
    }
    return remember(op->getResults());
  }

  std::pair<int64_t, int64_t> bounds(Handle value, bool isOffset) {
    Bounds known = isOffset ? analysis.ofOffset(values.at(value))
                            : analysis.of(values.at(value));
    return {known.low, known.high};
  }

  void assume(Handle value, int64_t low, int64_t high) {
    analysis.assume(values.at(value), {low, high});
  }

  /// Leaves the builder with nothing to build in.
  ParsedModule finish() {
    dropLooseBlocks();
    return std::move(built);
  }

private:
  MLIRContext *context() const {
    if (!built.context)
      throw nb::value_error("the builder has been made into a program");
    return built.context.get();
  }

  /// Blocks that were never attached may use each other's values, or the
  /// module's.
  void dropLooseBlocks() {
    for (std::unique_ptr<Block> &block : blocks)
      if (block)
        block->dropAllReferences();
    blocks.clear();
    values.clear();
  }

  std::unique_ptr<Block> &detached(Handle block) {
    if (!blocks.at(block))
      throw nb::value_error("the block already belongs to an op");
    return blocks[block];
  }

  Handles remember(ValueRange created) {
    Handles handles;
    for (Value value : created) {
      handles.push_back(values.size());
      values.push_back(value);
    }
    return handles;
  }

  OperationName opNamed(StringRef name) {
    context()->getOrLoadDialect(name.split('.').first);
    if (auto known = RegisteredOperationName::lookup(name, context()))
      return *known;
    throw nb::value_error(("there is no op '" + name + "'").str().c_str());
  }

  template <typename T, typename Parse>
  T parsed(llvm::StringMap<T> &cache, StringRef text, Parse parse) {
    T &entry = cache[text];
    if (!entry) {
      DiagnosticCollector diagnostics(context());
      entry = parse();
      if (!entry)
        raiseError(diagnostics.takeError());
    }
    return entry;
  }

  Type typeOf(StringRef text) {
    return parsed(types, text, [&] { return parseType(text, context()); });
  }

  Attribute attributeOf(StringRef text) {
    return parsed(attributes, text,
                  [&] { return parseAttribute(text, context()); });
  }

  ParsedModule built{createContext(), nullptr};
  /// A block's entry is null once an op owns it.
  std::vector<std::unique_ptr<Block>> blocks;
  std::vector<Value> values;
  BoundsAnalysis analysis;
  std::vector<Location> locations;
  llvm::StringMap<Type> types;
  llvm::StringMap<Attribute> attributes;
};

} // namespace

ParsedModule python::finish(nb::handle builder) {
  return nb::cast<IRBuilder &>(builder).finish();
}

void python::bindBuilder(nb::module_ &module) {
  nb::class_<IRBuilder>(module, "Builder")
      .def(nb::init<>())
      .def_prop_ro("module_body",
                   [](IRBuilder &) { return IRBuilder::kModuleBody; })
      .def("location", &IRBuilder::location, nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg(), nb::arg().none())
      .def("new_block", &IRBuilder::newBlock)
      .def("add_argument", &IRBuilder::addArgument)
      .def("define_last_argument", &IRBuilder::defineLastArgument)
      .def("create", &IRBuilder::create)
      .def("bounds", &IRBuilder::bounds)
      .def("assume", &IRBuilder::assume);
}
