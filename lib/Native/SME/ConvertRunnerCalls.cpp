// Does with the C library what MLIR's runner libraries would do, so that a
// program which prints needs nothing else at link time.

#include "Support/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

#define GEN_PASS_DEF_CONVERTRUNNERCALLSPASS
#include "Native/SME/Passes.h"

using namespace mlir;

namespace {

/// In the order of `vector::PrintPunctuation`.
constexpr StringRef kPunctuation[] = {"", "\n", ", ", "( ", " )"};

bool isPrintable(Type type) {
  return type.isIndex() || type.isF16() || type.isBF16() || type.isF32() ||
         type.isF64() ||
         (type.isSignlessInteger() && type.getIntOrFloatBitWidth() <= 64);
}

class Printer {
public:
  Printer(ModuleOp module, LLVM::LLVMFuncOp printf)
      : b(module.getLoc(), module.getContext()), printf(printf) {}

  LogicalResult convert(vector::PrintOp op) {
    startAt(op);
    if (Value value = op.getSource()) {
      if (!isPrintable(value.getType()))
        return op.emitError("cannot print ") << value.getType();
      number(value);
    }
    StringAttr literal = op.getStringLiteralAttr();
    StringRef end = literal ? literal.getValue()
                            : kPunctuation[size_t(op.getPunctuation())];
    if (!end.empty())
      text(end);
    op.erase();
    return success();
  }

  LogicalResult convert(func::CallOp call) {
    Value memory = call.getOperand(0);
    if (auto cast = memory.getDefiningOp<memref::CastOp>())
      memory = cast.getSource();
    auto type = dyn_cast<MemRefType>(memory.getType());
    if (!type || !type.isStrided() || !isPrintable(type.getElementType()))
      return call.emitError("'")
             << call.getCallee()
             << "' prints a ranked memref of numbers that is cast for the call";
    startAt(call);
    auto layout = memref::ExtractStridedMetadataOp::create(b, memory);
    this->call("Unranked Memref base@ = 0x%llx",
               arith::IndexCastOp::create(
                   b, b.getI64Type(),
                   memref::ExtractAlignedPointerAsIndexOp::create(b, memory)));
    text(" rank = " + std::to_string(type.getRank()) + " offset = ");
    number(layout.getOffset());
    list("sizes", layout.getSizes());
    list("strides", layout.getStrides());
    text(type.getRank() == 0 ? " data = \n[" : " data = \n");
    elements(memory, layout.getSizes(), {});
    text(type.getRank() == 0 ? "]\n" : "\n");
    call.erase();
    return success();
  }

private:
  void startAt(Operation *op) {
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
  }
  Value addressOf(StringRef text) {
    return LLVM::createGlobalString(
        b.getLoc(), b, "tilewright.text." + std::to_string(textCount++),
        text.str() + '\0', LLVM::Linkage::Private);
  }
  void call(StringRef format, Value value) {
    LLVM::CallOp::create(b, printf, ValueRange{addressOf(format), value});
  }
  void text(StringRef text) { call("%s", addressOf(text)); }

  void number(Value value) {
    Type type = value.getType(), i64 = b.getI64Type();
    if (type.isFloat())
      call("%g", type.isF64()
                     ? value
                     : arith::ExtFOp::create(b, b.getF64Type(), value));
    else if (type.isIndex())
      call("%llu", arith::IndexCastOp::create(b, i64, value));
    else if (type.isInteger(1))
      call("%llu", arith::ExtUIOp::create(b, i64, value));
    else
      call("%lld", type == i64 ? value : arith::ExtSIOp::create(b, i64, value));
  }

  void list(StringRef name, ValueRange numbers) {
    text(" " + name.str() + " = [");
    llvm::interleave(
        numbers, [&](Value value) { number(value); }, [&] { text(", "); });
    text("]");
  }

  void elements(Value memory, ValueRange sizes, SmallVector<Value> indices) {
    size_t depth = indices.size();
    if (depth == sizes.size())
      return number(memref::LoadOp::create(b, memory, indices));
    text("[");
    Value zero = arith::ConstantIndexOp::create(b, 0);
    auto loop = scf::ForOp::create(b, zero, sizes[depth],
                                   arith::ConstantIndexOp::create(b, 1));
    b.setInsertionPointToStart(loop.getBody());
    indices.push_back(loop.getInductionVar());
    auto between =
        scf::IfOp::create(b, arith::CmpIOp::create(b, arith::CmpIPredicate::ne,
                                                   indices.back(), zero));
    b.setInsertionPointToStart(between.thenBlock());
    text((depth + 1 < sizes.size() ? ", \n" : ", ") +
         std::string(depth + 1, ' '));
    b.setInsertionPointAfter(between);
    elements(memory, sizes, indices);
    b.setInsertionPointAfter(loop);
    text("]");
  }

  ImplicitLocOpBuilder b;
  LLVM::LLVMFuncOp printf;
  int64_t textCount = 0;
};

/// A frame is laid out for one vector length, so the length is set outside it.
LogicalResult convertSetLength(func::CallOp call, SymbolTable &symbols) {
  constexpr int kSetStreamingLength = 63; // Linux's PR_SME_SET_VL.
  auto function = dyn_cast<func::FuncOp>(call->getParentOp());
  APInt bits;
  if (!function || !function.isPublic() || !call->getBlock()->isEntryBlock() ||
      !matchPattern(call.getOperand(0), m_ConstantInt(&bits)) ||
      !std::all_of(
          call->getBlock()->begin(), call->getIterator(),
          [](Operation &op) { return matchPattern(&op, m_Constant()); }))
    return call.emitError("the vector length can be set only at the kernel's "
                          "start, to a constant; or use --sme-vector-bits");
  if (!bits.isPowerOf2() || bits.ult(128) || bits.ugt(2048))
    return call.emitError("a vector length is 128, 256, 512, 1024 or 2048");

  ImplicitLocOpBuilder b(call.getLoc(), function);
  FailureOr<LLVM::LLVMFuncOp> prctl =
      LLVM::lookupOrCreateFn(b, symbols.getOp(), "prctl", b.getI32Type(),
                             b.getI32Type(), /*isVarArg=*/true);
  if (failed(prctl))
    return failure();
  auto outer = cast<func::FuncOp>(b.cloneWithoutRegions(*function));
  outer->setAttr("enable_arm_streaming_ignore", b.getUnitAttr());
  function.setSymName((function.getSymName() + ".streaming").str());
  function.setPrivate();
  b.setInsertionPointToStart(outer.addEntryBlock());
  SmallVector<Value> arguments{
      arith::ConstantIntOp::create(b, kSetStreamingLength, 32),
      arith::ConstantIntOp::create(b, bits.getSExtValue() / 8, 64)};
  arguments.append(3, arith::ConstantIntOp::create(b, 0, 64));
  LLVM::CallOp::create(b, *prctl, arguments);
  func::ReturnOp::create(
      b, func::CallOp::create(b, function, outer.getArguments()).getResults());
  call.erase();
  return success();
}

} // namespace

TW_PASS(sme, ConvertRunnerCallsPass, ModuleOp module) {
  SymbolTable symbols(module);
  auto prints = tilewright::collect<vector::PrintOp>(module);
  SmallVector<func::CallOp> dumps, lengths;
  module.walk([&](func::CallOp call) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!callee || !callee.isExternal() || call.getNumOperands() != 1 ||
        call.getNumResults() != 0)
      return;
    if (call.getCallee() == "setArmSVLBits")
      lengths.push_back(call);
    else if (call.getCallee().starts_with("printMemref"))
      dumps.push_back(call);
  });
  for (func::CallOp call : lengths)
    if (failed(convertSetLength(call, symbols)))
      return failure();
  if (prints.empty() && dumps.empty())
    return success();

  OpBuilder builder(module);
  FailureOr<LLVM::LLVMFuncOp> printf = LLVM::lookupOrCreateFn(
      builder, module, "printf", builder.getType<LLVM::LLVMPointerType>(),
      builder.getI32Type(), /*isVarArg=*/true);
  if (failed(printf))
    return failure();
  Printer printer(module, *printf);
  auto converts = [&](auto op) { return succeeded(printer.convert(op)); };
  return success(llvm::all_of(prints, converts) &&
                 llvm::all_of(dumps, converts));
}
