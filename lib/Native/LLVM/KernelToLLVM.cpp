// Finishes the lowering to the LLVM dialect, and gives each kernel its entry.

#include "Support/Ops.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "llvm/ADT/StringExtras.h"

#define GEN_PASS_DEF_CONVERTKERNELTOLLVMPASS
#include "Native/Passes.h"

using namespace mlir;

namespace tilewright::native {

std::string entryNameOf(StringRef kernel) {
  std::string name = "tilewright_";
  for (char letter : kernel)
    name += llvm::isAlnum(letter) || letter == '_'
                ? std::string(1, letter)
                : "_" + llvm::toHex(StringRef(&letter, 1));
  return name + "_block";
}

namespace {

/// A part of a kernel then gives false, and nothing else of use.
void returnOnFailedAssert(func::FuncOp kernel) {
  SmallVector<cf::AssertOp> assertions = collect<cf::AssertOp>(kernel);
  if (assertions.empty())
    return;
  OpBuilder builder(kernel);
  Block *exit = builder.createBlock(&kernel.getBody(), kernel.getBody().end());
  Location loc = kernel.getLoc();
  SmallVector<Value> results;
  for (Type type : kernel.getResultTypes())
    results.push_back(results.empty()
                          ? Value(arith::ConstantOp::create(
                                builder, loc, builder.getZeroAttr(type)))
                          : ub::PoisonOp::create(builder, loc, type));
  func::ReturnOp::create(builder, loc, results);
  // From the last, so that no op is moved twice.
  for (cf::AssertOp op : llvm::reverse(assertions)) {
    Block *rest = op->getBlock()->splitBlock(op->getNextNode());
    builder.setInsertionPoint(op);
    cf::CondBranchOp::create(builder, op.getLoc(), op.getArg(), rest, exit);
    op.erase();
  }
}

LogicalResult convertToLLVM(ModuleOp module) {
  MLIRContext *context = module.getContext();
  LLVMTypeConverter converter(context);
  RewritePatternSet patterns(context);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateAssertToLLVMConversionPattern(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  vector::populateVectorStepLoweringPatterns(patterns);
  vector::populateVectorMaskOpLoweringPatterns(patterns);
  vector::populateVectorMaskMaterializationPatterns(
      patterns, /*force32BitVectorIndices=*/true);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  LLVMConversionTarget target(*context);
  ConversionConfig config;
  // Without it this is quicker, but aborts on an op that has no lowering. A
  // launched kernel holds none.
  config.allowPatternRollback =
      llvm::none_of(module.getOps<func::FuncOp>(), [](func::FuncOp function) {
        return function->hasAttr(kIsLaunched);
      });
  if (failed(
          applyPartialConversion(module, target, std::move(patterns), config)))
    return failure();

  reconcileUnrealizedCasts(collect<UnrealizedConversionCastOp>(module));
  // A cast that is left points at another op, which is the one to report.
  Operation *unlowered = nullptr;
  module.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa_and_present<LLVM::LLVMDialect>(op->getDialect()) &&
        (!unlowered || isa<UnrealizedConversionCastOp>(unlowered)))
      unlowered = op;
  });
  if (unlowered)
    return unlowered->emitOpError("has no lowering to LLVM");
  return success();
}

bool endsInLaunchParameters(func::FuncOp kernel) {
  Builder b(kernel);
  Type launch[] = {b.getI32Type(), b.getI32Type(),
                   MemRefType::get({ShapedType::kDynamic}, b.getI8Type()),
                   b.getType<LLVM::LLVMPointerType>()};
  return kernel.getArgumentTypes().take_back(4) == ArrayRef(launch);
}

/// Adds the function of type `TilewrightEntry` that unpacks the words.
void addEntry(LLVM::LLVMFuncOp kernel, StringRef name) {
  // The block, the count, the five fields of the scratch memref, the context.
  constexpr size_t kLaunchParameters = 8;
  ImplicitLocOpBuilder b(kernel.getLoc(), kernel);
  Type pointer = b.getType<LLVM::LLVMPointerType>(), i32 = b.getI32Type();
  auto entry = LLVM::LLVMFuncOp::create(
      b, name,
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                  {pointer, i32, i32, pointer, pointer}));
  b.setInsertionPointToStart(entry.addEntryBlock(b));
  ValueRange given = entry.getArguments();

  bool isLaunched = bool(kernel->removeAttr(kIsLaunched));
  SmallVector<Value> arguments;
  for (Type type : kernel.getArgumentTypes().drop_back(
           isLaunched ? kLaunchParameters : 0)) {
    Value word = LLVM::GEPOp::create(
        b, pointer, b.getI64Type(), given[0],
        ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(arguments.size())});
    arguments.push_back(LLVM::LoadOp::create(b, type, word));
  }
  if (isLaunched) {
    Value zero = LLVM::ConstantOp::create(b, b.getI64Type(), 0);
    Value one = LLVM::ConstantOp::create(b, b.getI64Type(), 1);
    arguments.append(
        {given[1], given[2], given[3], given[3], zero, zero, one, given[4]});
  }
  LLVM::CallOp::create(b, kernel, arguments);
  LLVM::ReturnOp::create(b, ValueRange());
}

} // namespace

TW_PASS(native, ConvertKernelToLLVMPass, ModuleOp module) {
  SmallVector<StringAttr> kernels;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function->hasAttr(kIsLaunched) && !endsInLaunchParameters(function))
      return function.emitError(
          "a launched kernel's last parameters are its block, "
          "the block count, scratch memory and a context");
    if (function.isPublic())
      kernels.push_back(function.getSymNameAttr());
    if (function->removeAttr(kIsPart) ||
        (function->hasAttr(kIsLaunched) && function.getNumResults() == 0))
      returnOnFailedAssert(function);
  }
  if (failed(convertToLLVM(module)))
    return failure();
  SymbolTable symbols(module);
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (!function.isExternal())
      function.setLinkage(LLVM::Linkage::Internal);
  for (StringAttr name : kernels) {
    auto kernel = symbols.lookup<LLVM::LLVMFuncOp>(name);
    std::string entry = entryNameOf(name);
    // Under its own name a kernel could stand in for, say, `memset`.
    if (symbols.lookup(entry) || symbols.lookup(entry + ".body"))
      return kernel.emitError("the name '") << entry << "' is taken";
    // The table's own renaming would read every attribute of every op.
    kernel.setSymName(entry + ".body");
    module.walk([&](Operation *op) {
      if (auto call = dyn_cast<LLVM::CallOp>(op);
          call && call.getCallee() == name.getValue())
        call.setCallee(kernel.getSymName());
      if (auto address = dyn_cast<LLVM::AddressOfOp>(op);
          address && address.getGlobalName() == name.getValue())
        address.setGlobalName(kernel.getSymName());
    });
    addEntry(kernel, entry);
  }
  return success();
}

} // namespace tilewright::native
