// Builds loops over vectors, and the tiles that they read and write.

#pragma once

#include "Analysis/BoundsAnalysis.h"
#include "Analysis/Index.h"

#include <map>

namespace tilewright::native {

struct Machine {
  /// The f32 lanes of a register, or of its first 128 bits under SME. Every
  /// vector has this many lanes, whatever its elements.
  int64_t lanes;
  int64_t registers;
  int64_t cacheBytes;
  bool hasSME;
  /// The least array whose stores may go past the caches; 0 if none may.
  int64_t streamedBytes;
};

inline constexpr int64_t kCacheLineBytes = 64;

using Shape = llvm::SmallVector<int64_t, 4>;
using Values = llvm::SmallVector<mlir::Value>;

/// The axis that vectors run along: the last whose size is not 1.
size_t innerAxisOf(llvm::ArrayRef<int64_t> shape);

/// In memory a bf16 is an i16 and an i1 an i8. In registers f16 and bf16 are
/// f32, already rounded. So LLVM never sees bf16, nor arithmetic on f16.
mlir::Type storageTypeOf(mlir::Type element);
mlir::Type registerTypeOf(mlir::Type element);
int64_t storedBytesOf(mlir::Type element);
/// The type of an array, and of a buffer.
mlir::MemRefType flatMemoryOf(mlir::Type element);

/// Strided elements of a flat memref.
struct View {
  mlir::Value memory;
  mlir::Type element;
  Index offset;
  Indices strides;

  Index addressOf(llvm::ArrayRef<Index> index) const;
  View from(llvm::ArrayRef<Index> origin) const {
    return {memory, element, addressOf(origin), strides};
  }
  bool isContiguousAlong(size_t axis) const { return strides[axis].is(1); }
};

/// The indices from `low` up to, but not including, `high`.
struct Box {
  Indices low, high;

  static Box whole(llvm::ArrayRef<int64_t> shape) {
    return {Indices(shape.size(), 0), Indices(shape)};
  }
};

struct TileData;
using Tile = std::shared_ptr<const TileData>;

/// One element of a tile, or one vector of them along its inner axis.
struct Point {
  Indices index;
  bool isVector = false;
  /// The lanes that exist; null means all.
  mlir::Value mask = {};
  /// What has been evaluated here, so that a shared operand is computed once.
  std::map<const TileData *, mlir::Value> known = {};

  Point movedTo(Indices other) const {
    return {std::move(other), isVector, mask};
  }
};

/// A tile is either in memory, or a formula for each of its points.
struct TileData {
  Shape shape;
  mlir::Type element;
  std::optional<View> view = std::nullopt;
  std::function<mlir::Value(Point &)> formula = {};
  /// Roughly the instructions of the formula.
  int64_t cost = 0;
  /// The loads and accumulators whose memory this reads, which may change.
  llvm::SmallVector<mlir::Operation *, 2> borrowed = {};
  /// If not empty, every element at or beyond these indices is zero.
  Indices zeroFrom = {};
  /// Windows of this shape that the next iteration of the loop will touch.
  llvm::SmallVector<View, 0> upcoming = {};
  /// What an element-wise formula reads, and what it adds to their cost.
  llvm::SmallVector<Tile, 0> operands = {};
  int64_t ownCost = 0;
};

inline Tile makeTile(TileData data) {
  return std::make_shared<const TileData>(std::move(data));
}

/// The prefetches that went with one read of a tile.
struct Prefetches {
  Tile tile;
  llvm::SmallVector<mlir::Operation *> ops;
};

class Emitter : public mlir::ImplicitLocOpBuilder {
public:
  Emitter(mlir::Location loc, Machine machine)
      : ImplicitLocOpBuilder(loc, loc.getContext()), machine(machine) {}

  const Machine machine;
  /// The kernel's scratch argument, and the pieces of it handed out so far.
  mlir::Value scratch;
  Values buffers;
  std::vector<Prefetches> prefetches;
  bool hasStreamed = false;

  // Scalars and vectors.

  /// From an `index` or a signed integer.
  Index toIndex(mlir::Value integer);
  mlir::Value index(Index number) { return integer(number, getIndexType()); }
  mlir::Value integer(Index number, mlir::Type type) {
    return number.materialize(*this, getLoc(), type);
  }
  mlir::Value condition(Condition test) {
    return test.materialize(*this, getLoc());
  }
  Index laneCount();
  mlir::VectorType vectorOf(mlir::Type scalar);
  mlir::Value splat(mlir::Value scalar, bool isVector = true);
  /// The lanes below `count`, which may be any number; null if that is all.
  mlir::Value lanesBelow(Index count);
  mlir::Value intersect(mlir::Value mask, mlir::Value other);

  // Control flow.

  using LoopBody = llvm::function_ref<Values(Index, mlir::ValueRange)>;
  Values loop(Index low, Index high, Index step, mlir::ValueRange initial,
              LoopBody body);
  void loop(Index low, Index high, Index step,
            llvm::function_ref<void(Index)> body);
  /// A loop of step 1 that holds `factor` copies of its body.
  Values unrolledLoop(Index low, Index high, int64_t factor,
                      mlir::ValueRange initial, LoopBody body);
  void when(Condition test, llvm::function_ref<void()> body,
            llvm::function_ref<void()> otherwise = {});
  /// Nested loops over every index of `box`.
  Values loopNest(const Box &box, mlir::ValueRange initial,
                  llvm::function_ref<Values(Indices, mlir::ValueRange)> body);
  void forEachIndex(const Box &box, llvm::function_ref<void(Indices)> body);
  /// Steps by whole vectors; the body also gets the mask of the last one.
  Values alongRow(
      Index low, Index high, mlir::ValueRange initial,
      llvm::function_ref<Values(Index, mlir::Value, mlir::ValueRange)> body);
  /// The body must not use a vector from outside, since it may be built at
  /// several widths.
  void forEachPoint(llvm::ArrayRef<int64_t> shape, const Box &box,
                    bool useVectors, llvm::function_ref<void(Point &)> body);

  // Memory.

  /// Scratch memory for a row-major tile. `pitch` may widen its rows.
  View allocate(llvm::ArrayRef<int64_t> shape, mlir::Type element,
                int64_t pitch = 0);
  View chooseView(Condition test, const View &ifTrue, const View &ifFalse);
  /// The memory of bytes that `allocate` gave, as other elements.
  mlir::Value reinterpret(const View &bytes, mlir::Type element);
  /// Two axes of a view, the second contiguous, as a memref for ZA transfers.
  mlir::Value asMatrix(mlir::Value memory, Index offset, Index rows,
                       Index columns, Index pitch);
  /// These two move elements as they are stored.
  mlir::Value loadRaw(mlir::Value memory, Index address, bool isVector,
                      mlir::Value mask = {}, mlir::Value otherwise = {});
  void storeRaw(mlir::Value stored, mlir::Value memory, Index address,
                mlir::Value mask = {});
  /// Asks for `count` elements from `address` on, a cache line at a time.
  llvm::SmallVector<mlir::Operation *> prefetch(mlir::Value memory,
                                                Index address, int64_t count);
  mlir::Value read(const View &view, const Point &point);
  void write(mlir::Value value, const View &view, const Point &point);

  // Tiles, in Tiles.cpp and Streaming.cpp.

  /// `tile` must be vectorizable if the point is a vector.
  mlir::Value at(const Tile &tile, Point &point);
  /// A formula over tiles of one shape.
  Tile map(llvm::ArrayRef<Tile> operands, mlir::Type element, int64_t cost,
           std::function<mlir::Value(mlir::ValueRange, Point &)> formula);
  Tile fill(llvm::ArrayRef<int64_t> shape, mlir::Type element,
            mlir::Value scalar);
  void copy(const Tile &tile, const View &to, const Box &box);
  void copy(const Tile &tile, const View &to);
  /// `copy`, past the caches if `isWanted`. Both must be contiguous in rows.
  void stream(const Tile &tile, const View &to, const Box &box,
              Condition isWanted);
  /// Makes what `stream` may have stored visible to other threads.
  void finishStreams();
  /// The tile in new, contiguous scratch memory.
  Tile materialize(const Tile &tile);
  /// That for formulas of one shape, in one loop that shares their operands.
  llvm::SmallVector<Tile> materializeTogether(llvm::ArrayRef<Tile> tiles);
  Tile inMemory(const Tile &tile) {
    return tile->view ? tile : materialize(tile);
  }
  Tile contiguous(const Tile &tile);
  /// The tile in a form that can be read by vectors.
  Tile vectorizable(const Tile &tile);
  /// The tile in a form that is cheap to read more than once.
  Tile reusable(const Tile &tile);

private:
  /// No integer is erased until the whole kernel is built.
  BoundsAnalysis bounds;
  /// How many registers make up a vector in the loop being built.
  int64_t width = 1;
  /// The width of a row's main loop. LLVM splits a wide vector into interleaved
  /// chains of instructions, which hide each other's latency.
  static constexpr int64_t kWays = 4;

  /// Copies a matrix whose columns are contiguous to one whose rows are.
  void transpose(const View &from, const View &to, int64_t rows,
                 int64_t columns);
};

} // namespace tilewright::native
