// Verifiers, folders and call formats of the core ops.

#include "Dialect/AscendC/AscendC.h"
#include "Target/Chip.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

int64_t LocalTensorAutoOp::getSlotPitch() {
  if (std::optional<uint64_t> bytes = getSlotBytes())
    return *bytes;
  LocalTensorType type = getType();
  return llvm::alignTo(type.getBytes(),
                       Chip::of(*this).alignment(type.getMemory()));
}

LogicalResult SlotOp::verify() {
  if (!getSource().getDefiningOp<LocalTensorAutoOp>())
    return emitOpError("expects an allocation");
  return success();
}

std::string FreeSlotOp::getCallFormat() {
  std::string text;
  llvm::raw_string_ostream os(text);
  auto operands = llvm::seq(getNumOperands());
  for (unsigned slot : operands) {
    llvm::interleave(
        operands, os, [&](unsigned i) { os << '$' << i << " != " << slot; },
        " && ");
    os << " ? " << slot << " : ";
  }
  os << getNumOperands();
  return text;
}

static LogicalResult verifyView(Operation *view) {
  LocalTensorType source = bufferType(view->getOperand(0));
  LocalTensorType result = bufferType(view->getResult(0));
  if (source.getMemory() != result.getMemory())
    return view->emitOpError("cannot change the memory");
  if (result.getBytes() > source.getCapacity() * source.getElementBytes())
    return view->emitOpError("ends at byte ")
           << result.getBytes() << " of a buffer of " << source.getBytes();
  return success();
}

LogicalResult SubIndexOp::verify() {
  if (getSource().getType().getElementType() != getType().getElementType())
    return emitOpError("cannot change the element type");
  // The offset is not checked: folding may make it constant on a dead path.
  return verifyView(*this);
}

OpFoldResult SubIndexOp::fold(FoldAdaptor) {
  if (getSource().getType() == getType() && isZeroInteger(getOffset()))
    return getSource();
  return {};
}

LogicalResult LocalTensorReinterpretCastOp::verify() {
  return verifyView(*this);
}

OpFoldResult LocalTensorReinterpretCastOp::fold(FoldAdaptor) {
  if (getSource().getType() == getType())
    return getSource();
  if (auto inner = getSource().getDefiningOp<LocalTensorReinterpretCastOp>()) {
    getSourceMutable().assign(inner.getSource());
    return getResult();
  }
  return {};
}

LogicalResult GlobalWindowOp::verify() {
  size_t rank = getOffsets().size();
  if (getSizes().size() != rank || getExtents().size() != rank ||
      (!getStrides().empty() && getStrides().size() != rank))
    return emitOpError("expects a size, an offset and an extent for each axis");
  return success();
}

LogicalResult DataCopyPadExtL0Op::verify() {
  if (!getPadding().empty() && getPadding().size() != 3)
    return emitOpError("expects a left padding, a right padding and a value");
  return success();
}

std::string DataCopyPadExtL0Op::getCallFormat() {
  return std::string("AscendC::DataCopyPad($0, $1, "
                     "AscendC::DataCopyExtParams($2, $3, $4, $5, 0), "
                     "AscendC::DataCopyPadExtParams<$T0>(") +
         (getPadding().empty() ? "))" : "true, $6, $7, $8))");
}

static Pipe pipeOfCopy(Value dst, Value src) {
  auto from = dyn_cast<LocalTensorType>(src.getType());
  auto to = dyn_cast<LocalTensorType>(dst.getType());
  if (!from)
    return Pipe::MTE2;
  if (!to)
    return Pipe::MTE3;
  if (from.getMemory() == Memory::UB)
    return to.getMemory() == Memory::UB ? Pipe::V : Pipe::MTE3;
  return to.getMemory() == Memory::FIX ? Pipe::FIX : Pipe::MTE1;
}

Pipe DataCopyL0Op::getPipe() { return pipeOfCopy(getDst(), getSrc()); }

constexpr unsigned kNd2NzFields = 8;

LogicalResult DataCopyL2Op::verify() {
  if (getParams().size() != 1 && getParams().size() != kNd2NzFields)
    return emitOpError("expects a count, or the fields of Nd2NzParams");
  return success();
}

Pipe DataCopyL2Op::getPipe() { return pipeOfCopy(getDst(), getSrc()); }

std::string DataCopyL2Op::getCallFormat() {
  if (getParams().size() == 1)
    return "AscendC::DataCopy($0, $1, $2)";
  return "AscendC::DataCopy($0, $1, AscendC::Nd2NzParams(" +
         formatOperands(2, kNd2NzFields) + "))";
}

std::string PrintfOp::getCallFormat() {
  if (getValues().empty())
    return "AscendC::printf($format)";
  return "AscendC::printf($format, " + formatOperands(0, getValues().size()) +
         ")";
}

LogicalResult ScalarAtomicOp::verify() {
  if (!llvm::is_contained({"Add", "Max", "Min", "Exch", "Cas"},
                          getFunction()) ||
      getValues().size() != (getFunction() == "Cas" ? 2 : 1))
    return emitOpError("is Add, Max, Min or Exch of one value, or Cas of two");
  return success();
}

std::string ScalarAtomicOp::getCallFormat() {
  return "AscendC::Atomic" + getFunction().str() +
         "<$word>((__gm__ $word *)$0.GetPhyAddr(), $1" +
         (getValues().size() == 2 ? ", $2)" : ")");
}
