// Finds the kernel of a module, and what a launch must pass to it.

#include "Analysis/GlobalOverlap.h"
#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscendC/AscendC.h"
#include "Launch/Compile.h"
#include "Launch/Limits.h"
#include "Native/Strided.h"
#include "Target/ElementTypes.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tilewright;

namespace {

bool refersToMemory(Value value) {
  return isa<BaseMemRefType>(value.getType()) ||
         asctile::isGlobal(value.getType());
}

/// Finds the values through which memory may be written, by following each
/// write back to the pointers that its view may come from.
class WrittenValues {
public:
  explicit WrittenValues(ModuleOp module) {
    module.walk([&](Operation *op) { visit(op); });
    for (size_t i = 0; i < written.size(); ++i)
      written.insert_range(origins.lookup(written[i]));
  }

  bool contains(Value value) const { return written.contains(value); }

private:
  void link(ValueRange from, ValueRange to) {
    for (auto [origin, value] : llvm::zip(from, to))
      if (refersToMemory(origin))
        origins[value].push_back(origin);
  }

  void visitCall(func::CallOp call) {
    auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    if (callee.isExternal())
      return written.insert_range(call.getOperands());
    link(call.getOperands(), callee.getArguments());
    for (Block &block : callee.getBody())
      if (auto exit = dyn_cast<func::ReturnOp>(block.getTerminator()))
        link(exit.getOperands(), call.getResults());
  }

  void visit(Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op))
      return visitCall(call);
    if (auto branch = dyn_cast<RegionBranchOpInterface>(op)) {
      RegionBranchSuccessorMapping flow;
      branch.getSuccessorOperandInputMapping(flow);
      for (auto &[operand, inputs] : flow)
        for (Value input : inputs)
          link(operand->get(), input);
      return;
    }
    if ((op->hasTrait<OpTrait::ReturnLike>() ||
         isa<RegionBranchTerminatorOpInterface>(op)) &&
        isa<RegionBranchOpInterface, func::FuncOp>(op->getParentOp()))
      return;
    for (Value operand : op->getOperands()) {
      if (!refersToMemory(operand))
        continue;
      if (mayWrite(op, operand))
        written.insert(operand);
      for (Value result : op->getResults())
        if (refersToMemory(result))
          link(operand, result);
    }
  }

  static bool mayWrite(Operation *op, Value operand) {
    // Any other terminator passes the view on by ways that are not followed.
    return !isa<MemoryEffectOpInterface>(op) ||
           op->hasTrait<OpTrait::IsTerminator>() ||
           hasEffect<MemoryEffects::Write>(op, operand);
  }

  SymbolTableCollection symbols;
  DenseMap<Value, SmallVector<Value, 2>> origins;
  SetVector<Value> written;
};

std::string nameOf(BlockArgument argument) {
  if (auto named = dyn_cast<NameLoc>(argument.getLoc()))
    return named.getName().str();
  return "arg" + std::to_string(argument.getArgNumber());
}

LogicalResult addParameter(BlockArgument argument, bool isWritten,
                           Kernel &kernel) {
  Type type = argument.getType();
  auto array = dyn_cast<BaseMemRefType>(type);
  auto ranked = dyn_cast<MemRefType>(type);
  Type element = array ? array.getElementType() : type;
  std::optional<DType> dtype =
      element.isIndex() ? DType::I64 : dtypeOf(element);
  if (!dtype || (array && inMemory(*dtype) != *dtype) ||
      (ranked && !ranked.getLayout().isIdentity()))
    return emitError(argument.getLoc())
           << "a kernel takes dense memrefs and scalars of "
           << listDTypes(&DTypeInfo::name) << ", but '" << nameOf(argument)
           << "' is " << type;
  Parameter parameter{nameOf(argument), *dtype, bool(array),
                      array && isWritten};
  if (ranked) {
    parameter.shape.emplace();
    for (int64_t size : ranked.getShape())
      parameter.shape->push_back(ShapedType::isDynamic(size) ? -1 : size);
  }
  kernel.parameters.push_back(std::move(parameter));
  return success();
}

/// The function `name`. With no name: the only one marked `ascendc.global`, or
/// else the only public one.
llvm::Expected<func::FuncOp> findKernel(ModuleOp module, StringRef name) {
  SmallVector<func::FuncOp> marked, exported;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    if (!name.empty() && function.getSymName() == name)
      return function;
    if (function->hasAttr(ascendc::kGlobalAttrName))
      marked.push_back(function);
    if (function.isPublic())
      exported.push_back(function);
  }
  ArrayRef<func::FuncOp> kernels = marked.empty() ? exported : marked;
  if (kernels.empty())
    return makeError(ErrorKind::Refused,
                     "there is no kernel: no public 'func.func' with a body",
                     callChainOf(module.getLoc()));
  if (name.empty() && kernels.size() == 1)
    return kernels.front();
  auto names =
      llvm::map_range(kernels, [](func::FuncOp f) { return f.getSymName(); });
  return makeError(
      ErrorKind::Usage,
      (name.empty()
           ? "there are several kernels; choose one with --kernel: "
           : "there is no kernel '" + name.str() + "'; the kernels are ") +
          llvm::join(names, ", "));
}

LogicalResult readSignature(func::FuncOp function, Kernel &kernel) {
  if (function.getNumResults())
    return emitError(function.getLoc())
           << "kernel '" << function.getSymName()
           << "' returns a value; a kernel stores its results to an array";
  kernel.name = function.getSymName();
  WrittenValues written(function->getParentOfType<ModuleOp>());
  for (BlockArgument argument : function.getArguments())
    if (failed(addParameter(argument, written.contains(argument), kernel)))
      return failure();
  return success();
}

} // namespace

llvm::Error Compilation::inspect(ModuleOp module, StringRef kernelName) {
  llvm::Expected<func::FuncOp> function = findKernel(module, kernelName);
  if (!function)
    return function.takeError();
  DiagnosticCollector diagnostics(module.getContext());
  if (failed(checkLimits(*function)) || failed(readSignature(*function, blank)))
    return diagnostics.takeError();
  return llvm::Error::success();
}

void tilewright::isolateKernel(func::FuncOp kernel, const Aliasing &aliasing) {
  auto module = kernel->getParentOfType<ModuleOp>();
  for (auto function : module.getOps<func::FuncOp>()) {
    function.setPrivate();
    function->removeAttr(ascendc::kGlobalAttrName);
  }
  Builder b(module);
  kernel.setPublic();
  kernel->setAttr(ascendc::kGlobalAttrName, b.getUnitAttr());
  kernel->setAttr("ascendc.aicore", b.getUnitAttr());
  for (unsigned index = 0; index < kernel.getNumArguments(); ++index) {
    if (aliasing.isUnaliased(index))
      kernel.setArgAttr(index, asctile::kNoAlias, b.getUnitAttr());
    else if (std::optional<int> group = aliasing.groupOf(index))
      kernel.setArgAttr(index, asctile::kAliasGroup,
                        b.getI64IntegerAttr(*group));
  }
  for (unsigned index : aliasing.stridedArrays())
    kernel.setArgAttr(index, native::kIsStrided, b.getUnitAttr());
}
