// Emits what a kernel does through its launch's context.

#include "Conversion/AscTileToVector/Runtime.h"

#include "tilewright/native/Launch.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace tilewright::native {

Value Runtime::field(size_t offset) {
  return LLVM::GEPOp::create(e, context.getType(), e.getI8Type(), context,
                             ArrayRef<LLVM::GEPArg>{int32_t(offset)});
}

Value Runtime::pointerAt(size_t offset) {
  return LLVM::LoadOp::create(e, context.getType(), field(offset));
}

void Runtime::call(size_t offset, ValueRange arguments) {
  Values operands{pointerAt(offset), context};
  llvm::append_range(operands, arguments);
  auto type = LLVM::LLVMFunctionType::get(
      LLVM::LLVMVoidType::get(e.getContext()),
      llvm::to_vector(ValueRange(operands).drop_front().getTypes()));
  LLVM::CallOp::create(e, type, operands);
}

// Structured control flow has no early return; this becomes one later.
void Runtime::leave() {
  cf::AssertOp::create(e, e.condition(false), "the block ends here");
}

void Runtime::fault(StringRef text, NamedAttrList details) {
  details.set("loc", LocationAttr(e.getLoc()));
  details.set("text", e.getStringAttr(text));
  log.checks.push_back(details.getDictionary(e.getContext()));
  LLVM::StoreOp::create(e, e.integer(log.checks.size(), e.getI64Type()),
                        field(offsetof(TilewrightContext, fault)));
  leave();
}

void Runtime::faultIf(Test failed, StringRef text) {
  e.when(failed, [&] { fault(text); });
}

void Runtime::checkRange(Value memory, Int first, Int last, Test isEmpty,
                         StringRef verb) {
  Int extent = e.toInt(memref::DimOp::create(e, memory, 0));
  Test isOutside = either(either(first < 0, last < first), extent <= last);
  Test isUsed(e, e.createOrFold<arith::XOrIOp>(e.condition(isEmpty),
                                               e.condition(true)));
  e.when(both(isUsed, isOutside), [&] {
    auto record = [&](Int number, size_t offset) {
      LLVM::StoreOp::create(e, e.integer(number, e.getI64Type()),
                            field(offset));
    };
    record(choose(first < 0, first, last),
           offsetof(TilewrightContext, faultIndex));
    record(extent, offsetof(TilewrightContext, faultExtent));
    auto argument = dyn_cast<BlockArgument>(memory);
    bool isParameter = argument && isa<FunctionOpInterface>(
                                       argument.getOwner()->getParentOp());
    NamedAttrList details;
    details.set("argument",
                e.getI64IntegerAttr(
                    isParameter ? int64_t(argument.getArgNumber()) : -1));
    fault(verb, details);
  });
}

void Runtime::returnIfStopped() {
  Value stop = LLVM::LoadOp::create(
      e, e.getI8Type(), pointerAt(offsetof(TilewrightContext, stop)),
      /*alignment=*/1, /*isVolatile=*/true);
  e.when(0 < e.toInt(stop), [&] { leave(); });
}

void Runtime::withLock(function_ref<void()> body) {
  Value lock = pointerAt(offsetof(TilewrightContext, lock));
  auto exchange = [&](int64_t value, LLVM::AtomicOrdering ordering) -> Value {
    return LLVM::AtomicRMWOp::create(e, LLVM::AtomicBinOp::xchg, lock,
                                     e.integer(value, e.getI32Type()),
                                     ordering);
  };
  auto spin = scf::WhileOp::create(e, TypeRange(), ValueRange());
  {
    OpBuilder::InsertionGuard guard(e);
    e.createBlock(&spin.getBefore());
    Int wasHeld = e.toInt(exchange(1, LLVM::AtomicOrdering::acquire));
    scf::ConditionOp::create(e, e.condition(0 < wasHeld), ValueRange());
    e.createBlock(&spin.getAfter());
    scf::YieldOp::create(e);
  }
  body();
  exchange(0, LLVM::AtomicOrdering::release);
}

void Runtime::barrier() {
  log.hasBarrier = true;
  if (e.machine.streamedBytes > 0)
    e.finishStreams();
  call(offsetof(TilewrightContext, barrier), {});
  returnIfStopped();
}

void Runtime::print(StringRef text, Value number) {
  Type i64 = e.getI64Type();
  int64_t kind = TILEWRIGHT_TEXT;
  Value bits = e.integer(0, i64);
  if (number && number.getType().isFloat()) {
    kind = TILEWRIGHT_REAL;
    if (!number.getType().isF64())
      number = arith::ExtFOp::create(e, e.getF64Type(), number);
    bits = arith::BitcastOp::create(e, i64, number);
  } else if (number) {
    kind = TILEWRIGHT_INTEGER;
    bits = number.getType().isInteger(1)
               ? arith::ExtUIOp::create(e, i64, number)
               : e.integer(e.toInt(number), i64);
  }
  std::string name = "tilewright.text." + std::to_string(log.textCount++);
  Value address = LLVM::createGlobalString(
      e.getLoc(), e, name, text.str() + '\0', LLVM::Linkage::Private);
  call(offsetof(TilewrightContext, print),
       {address, e.integer(kind, i64), bits});
}

} // namespace tilewright::native
