// Builds sequences of `ascendc` calls, with the loops and branches around them.

#pragma once

#include "Analysis/BoundsAnalysis.h"
#include "Analysis/Index.h"
#include "Dialect/AscendC/Instructions.h"
#include "Dialect/AscendC/VectorOps.h"

namespace tilewright::ascendc {

/// On `scf.for`: no iteration touches a byte that another writes.
inline constexpr llvm::StringLiteral kIndependentAttrName =
    "ascendc.independent";

/// The most repeats of a level-0 instruction, and its longest repeat stride.
inline constexpr int64_t kMaxRepeats = 255;
inline constexpr int64_t kMaxRepeatStride = 255;
inline constexpr int64_t kBlocksPerRepeat = kRepeatBytes / kBlockBytes;
/// The most rows of one copy.
inline constexpr int64_t kMaxCopyRows = 4095;

inline int64_t bytesOf(mlir::Type element) {
  return element.getIntOrFloatBitWidth() / 8;
}
inline int64_t perBlock(mlir::Type element) {
  return kBlockBytes / bytesOf(element);
}
inline int64_t perRepeat(mlir::Type element) {
  return kRepeatBytes / bytesOf(element);
}
inline int64_t roundUp(int64_t size, int64_t unit) {
  return llvm::alignTo(size, unit);
}

class CallBuilder {
public:
  using Body = llvm::function_ref<void()>;
  using LoopBody = llvm::function_ref<void(Index)>;

  /// `bounds` is the pass's analysis, if it keeps one.
  CallBuilder(mlir::OpBuilder &builder, mlir::Operation *op,
              BoundsAnalysis *bounds = nullptr)
      : builder(builder), loc(op->getLoc()), chip(Chip::of(op)),
        bounds(bounds) {}

  /// Creates an op; an `Index` among the arguments becomes a value.
  template <typename Op, typename... Arguments>
  Op create(Arguments &&...arguments) {
    return Op::create(builder, loc,
                      pass(std::forward<Arguments>(arguments))...);
  }

  // Scalars.
  Index index(mlir::OpFoldResult integer);
  mlir::Value value(Index index) {
    return index.materialize(builder, loc, builder.getI64Type());
  }
  /// `number` as an integer or a float of `type`.
  mlir::Value constant(mlir::Type type, int64_t number);
  mlir::Value real(mlir::Type type, double number);
  /// Converts as C does, reading integers as signed.
  mlir::Value convert(mlir::Value scalar, mlir::Type type);
  mlir::Type integerType(int64_t bytes) {
    return builder.getIntegerType(8 * bytes);
  }
  mlir::Type unsignedType(int64_t bytes) {
    return builder.getIntegerType(8 * bytes, /*isSigned=*/false);
  }

  // Control flow. What is known now emits no branch, and one trip no loop.
  void when(Condition condition, Body body, Body otherwise = nullptr);
  void forEach(Index begin, Index end, int64_t step, LoopBody body,
               bool isIndependent = false);
  /// A loop from 0 whose iterations touch no byte that another writes.
  void forEachApart(Index end, int64_t step, LoopBody body) {
    forEach(0, end, step, body, /*isIndependent=*/true);
  }

  // Buffers.
  mlir::Value allocate(int64_t size, mlir::Type element,
                       Memory memory = Memory::UB);
  /// For an instruction that reads whole repeats.
  mlir::Value allocateRepeats(int64_t size, mlir::Type element) {
    return allocate(roundUp(size, perRepeat(element)), element);
  }
  /// Scratch for a library call.
  mlir::Value allocateBytes(int64_t bytes) {
    return allocate(roundUp(std::max<int64_t>(bytes, 1), kBlockBytes),
                    unsignedType(1));
  }
  /// At most `size` elements from `offset` on.
  mlir::Value view(mlir::Value buffer, Index offset, int64_t size);
  /// The whole of `buffer` as elements of another type.
  mlir::Value reinterpret(mlir::Value buffer, mlir::Type element);
  mlir::Value get(mlir::Value buffer, Index position);
  void set(mlir::Value buffer, Index position, mlir::Value scalar);

  // Vector instructions over the first `count` elements. The chip need not have
  // them: legalisation comes later.
  Level2Op apply(Opcode opcode, mlir::Value dst, mlir::ValueRange inputs,
                 Index count);
  /// `apply`, into a new buffer. Its elements are those of the first input.
  mlir::Value compute(Opcode opcode, mlir::ValueRange inputs, Index count);
  /// `compute` of a buffer of floats and a number.
  mlir::Value computeWith(Opcode opcode, mlir::Value buffer, double number,
                          Index count) {
    return compute(opcode, {buffer, real(elementOf(buffer), number)}, count);
  }
  /// Exact and integer casts ignore `mode`.
  void castInto(mlir::Value dst, mlir::Value src, Index count,
                RoundMode mode = RoundMode::CAST_RINT);
  /// `src` itself if it already has these elements.
  mlir::Value cast(mlir::Value src, mlir::Type element, Index count,
                   RoundMode mode = RoundMode::CAST_RINT);
  /// Copies whole blocks, so it may write past `count` to the end of one.
  void copyBlocks(mlir::Value dst, mlir::Value src, Index count);

  /// Writes each of the first `count` elements of `dst` on the scalar unit,
  /// from those of `inputs`, which may be scalars. The user is told of `what`.
  void mapOnScalarUnit(
      const llvm::Twine &what, mlir::Value dst, mlir::ValueRange inputs,
      Index count,
      llvm::function_ref<mlir::Value(Index, mlir::ValueRange)> compute);
  /// Tells the user of work on `element` that goes one element at a time.
  void remarkOnScalarUnit(const llvm::Twine &what, mlir::Type element) const;

  mlir::OpBuilder &builder;
  mlir::Location loc;
  const Chip &chip;

private:
  template <typename T>
  decltype(auto) pass(T &&argument) {
    if constexpr (std::is_same_v<std::remove_cvref_t<T>, Index>)
      return value(argument);
    else
      return std::forward<T>(argument);
  }

  BoundsAnalysis *bounds;
};

} // namespace tilewright::ascendc
