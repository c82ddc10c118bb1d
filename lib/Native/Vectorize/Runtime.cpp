// Emits what a kernel does through its launch's context.

#include "Native/Vectorize/Runtime.h"

#include "Dialect/AscTile/Debugging.h"
#include "Native/Passes.h"
#include "Support/Ops.h"
#include "tilewright/native/Format.h"
#include "tilewright/native/Launch.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace tilewright::native {

static NamedAttrList describeArray(Emitter &e, Value memory) {
  // An array may be chosen at run time.
  int64_t index = isParameter(memory)
                      ? int64_t(cast<BlockArgument>(memory).getArgNumber())
                      : -1;
  return {e.getNamedAttr("argument", e.getI64IntegerAttr(index))};
}

Value Runtime::field(size_t offset) {
  return LLVM::GEPOp::create(e, context.getType(), e.getI8Type(), context,
                             ArrayRef<LLVM::GEPArg>{int32_t(offset)});
}

Value Runtime::pointerAt(size_t offset) {
  return LLVM::LoadOp::create(e, context.getType(), field(offset));
}

void Runtime::record(size_t offset, Index number) {
  LLVM::StoreOp::create(e, word(number), field(offset));
}

Value Runtime::call(size_t offset, ValueRange arguments, Type result) {
  Values operands{pointerAt(offset), context};
  llvm::append_range(operands, arguments);
  auto type = LLVM::LLVMFunctionType::get(
      result ? result : LLVM::LLVMVoidType::get(e.getContext()),
      llvm::to_vector(ValueRange(operands).drop_front().getTypes()));
  return LLVM::CallOp::create(e, type, operands).getResult();
}

// Structured control flow has no early return; this becomes one later.
void Runtime::leave() {
  cf::AssertOp::create(e, e.condition(false), "the block ends here");
}

void Runtime::fault(StringRef text, NamedAttrList details) {
  details.set("loc", LocationAttr(e.getLoc()));
  details.set("text", e.getStringAttr(text));
  log.checks.push_back(details.getDictionary(e.getContext()));
  record(offsetof(TilewrightContext, fault), log.checks.size());
  leave();
}

void Runtime::faultIf(Condition failed, StringRef text,
                      const NamedAttrList &details) {
  e.when(failed, [&] { fault(text, details); });
}

void Runtime::checkRange(Value memory, Index first, Index last,
                         Condition isEmpty, StringRef verb) {
  Index extent = e.toIndex(memref::DimOp::create(e, memory, 0));
  Condition isOutside = first < 0 || last < first || extent <= last;
  e.when(!isEmpty && isOutside, [&] {
    record(offsetof(TilewrightContext, faultIndex),
           Index::select(first < 0, first, last));
    record(offsetof(TilewrightContext, faultExtent), extent);
    fault(verb, describeArray(e, memory));
  });
}

void Runtime::checkGaps(const View &view, const Box &box, StringRef verb) {
  Value memory = view.memory;
  if (strided.empty() ||
      (isParameter(memory) && !llvm::is_contained(strided, memory)))
    return;
  // One call covers the last two axes.
  Box outer = box;
  size_t rank = box.low.size();
  Indices counts(2, 1);
  for (size_t inner = 0; inner < std::min<size_t>(rank, 2); ++inner) {
    size_t axis = rank - 1 - inner;
    counts[inner] = box.high[axis] - box.low[axis];
    outer.high[axis] = box.low[axis] + 1;
  }
  Index address =
      e.toIndex(memref::ExtractAlignedPointerAsIndexOp::create(e, memory));
  Index extent = e.toIndex(memref::DimOp::create(e, memory, 0));
  Index pitch = rank > 1 ? view.strides[rank - 2] : 0;
  e.forEachIndex(outer, [&](Indices index) {
    Values arguments;
    for (Index number :
         {address, extent, view.addressOf(index), counts[0], counts[1], pitch})
      arguments.push_back(word(number));
    call(offsetof(TilewrightContext, findGap), arguments);
    Index gap = e.toIndex(LLVM::LoadOp::create(
        e, e.getI64Type(), field(offsetof(TilewrightContext, faultIndex))));
    e.when(0 <= gap, [&] {
      NamedAttrList details = describeArray(e, memory);
      details.set("gap", e.getUnitAttr());
      fault(verb, details);
    });
  });
}

void Runtime::checkElement(const View &view, Index address, StringRef verb) {
  checkRange(view.memory, address, address, /*isEmpty=*/0, verb);
  checkGaps({view.memory, view.element, address, {1}}, Box::whole({1}), verb);
}

void Runtime::returnIfStopped() {
  Value stop = LLVM::LoadOp::create(
      e, e.getI8Type(), pointerAt(offsetof(TilewrightContext, stop)),
      /*alignment=*/1, /*isVolatile=*/true);
  e.when(0 < e.toIndex(stop), [&] { leave(); });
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
    Index wasHeld = e.toIndex(exchange(1, LLVM::AtomicOrdering::acquire));
    scf::ConditionOp::create(e, e.condition(0 < wasHeld), ValueRange());
    e.createBlock(&spin.getAfter());
    scf::YieldOp::create(e);
  }
  body();
  exchange(0, LLVM::AtomicOrdering::release);
}

void Runtime::fence() {
  e.finishStreams();
  LLVM::FenceOp::create(e, LLVM::AtomicOrdering::seq_cst);
}

void Runtime::poll(Value again, bool isIdle) {
  log.needs.insert(kPolls);
  Value round = arith::SelectOp::create(
      e, again, word(isIdle ? TILEWRIGHT_IDLES : TILEWRIGHT_REPEATS),
      word(TILEWRIGHT_LEAVES));
  Value isEndless =
      call(offsetof(TilewrightContext, poll), round, e.getI64Type());
  faultIf(0 < e.toIndex(isEndless),
          "deadlock: no block is left that could end this loop");
}

void Runtime::barrier() {
  log.needs.insert(kHasBarrier);
  e.finishStreams();
  call(offsetof(TilewrightContext, barrier), {});
  returnIfStopped();
}

void Runtime::print(StringRef text) {
  if (!text.empty())
    callPrint(text, TILEWRIGHT_TEXT, word(0));
}

void Runtime::print(Value number, StringRef spec) {
  Type type = number.getType(), i64 = e.getI64Type();
  bool isBoolean = spec == asctile::kBooleanFormat;
  if (isBoolean)
    spec = "";
  if (type.isFloat()) {
    if (!type.isF64())
      number = arith::ExtFOp::create(e, e.getF64Type(), number);
    callPrint(spec, type.isF64() ? TILEWRIGHT_REAL : TILEWRIGHT_SINGLE,
              arith::BitcastOp::create(e, i64, number));
  } else if (type.isInteger(1)) {
    callPrint(spec, TILEWRIGHT_BOOLEAN, arith::ExtUIOp::create(e, i64, number));
  } else {
    callPrint(spec, isBoolean ? TILEWRIGHT_BOOLEAN : TILEWRIGHT_INTEGER,
              word(e.toIndex(number)));
  }
}

void Runtime::callPrint(StringRef text, int64_t kind, Value bits) {
  log.needs.insert(kPrints);
  std::string name = "tilewright.text." + std::to_string(log.textCount++);
  Value address = LLVM::createGlobalString(
      e.getLoc(), e, name, text.str() + '\0', LLVM::Linkage::Private);
  call(offsetof(TilewrightContext, print), {address, word(kind), bits});
}

} // namespace tilewright::native
