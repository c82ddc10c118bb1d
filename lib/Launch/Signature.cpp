// Finds the kernel of a module, and what a launch must pass to it.

#include "Analysis/GlobalOverlap.h"
#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscendC/AscendC.h"
#include "Launch/Compile.h"
#include "Launch/Limits.h"
#include "Support/Try.h"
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

/// The values that each operand of a loop, branch, call or return becomes.
RegionBranchSuccessorMapping findForwarding(ModuleOp module) {
  RegionBranchSuccessorMapping forwarded;
  module.walk([&](RegionBranchOpInterface branch) {
    branch.getSuccessorOperandInputMapping(forwarded);
  });
  auto link = [&](Operation *from, ValueRange to) {
    for (auto [operand, value] : llvm::zip(from->getOpOperands(), to))
      forwarded[&operand].push_back(value);
  };
  SymbolTableCollection symbols;
  module.walk([&](func::CallOp call) {
    auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    if (!callee.isExternal())
      link(call, callee.getArguments());
    for (func::ReturnOp exit : callee.getOps<func::ReturnOp>())
      link(exit, call.getResults());
  });
  return forwarded;
}

/// Follows an array to every view that may be made of it.
bool mayBeWritten(Value array, const RegionBranchSuccessorMapping &forwarded) {
  SetVector<Value> views;
  views.insert(array);
  for (size_t next = 0; next < views.size(); ++next)
    for (OpOperand &use : views[next].getUses()) {
      Operation *user = use.getOwner();
      if (forwarded.contains(&use))
        views.insert_range(forwarded.at(&use));
      // Any other terminator passes the view on by ways that are not followed.
      else if (!isa<MemoryEffectOpInterface>(user) ||
               user->hasTrait<OpTrait::IsTerminator>() ||
               hasEffect<MemoryEffects::Write>(user, use.get()))
        return true;
      else
        views.insert_range(
            llvm::make_filter_range(user->getResults(), refersToMemory));
    }
  return false;
}

std::string nameOf(BlockArgument argument) {
  if (auto named = dyn_cast<NameLoc>(argument.getLoc()))
    return named.getName().str();
  return "arg" + std::to_string(argument.getArgNumber());
}

LogicalResult addParameter(BlockArgument argument,
                           const RegionBranchSuccessorMapping &forwarded,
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
                      array && mayBeWritten(argument, forwarded)};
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
  auto forwarded = findForwarding(function->getParentOfType<ModuleOp>());
  for (BlockArgument argument : function.getArguments())
    if (failed(addParameter(argument, forwarded, kernel)))
      return failure();
  return success();
}

} // namespace

llvm::Error Compilation::inspect(ModuleOp module, StringRef kernelName) {
  func::FuncOp function = TW_TRY(findKernel(module, kernelName));
  DiagnosticCollector diagnostics(module.getContext());
  if (failed(checkLimits(function)) || failed(readSignature(function, blank)))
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
    kernel.setArgAttr(index, asctile::kIsStrided, b.getUnitAttr());
}
