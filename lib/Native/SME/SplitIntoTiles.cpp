// Rewrites each op on a vector of several tiles, such as vector<[8]x[8]xf32>,
// as ops on those tiles, in row-major order. Each op is rewritten alone,
// between casts, which cancel once control flow carries the tiles too.

#include "Dialect/ArmSME/ArmSME.h"
#include "Native/SME/Builders.h"
#include "Support/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilewright::sme;

namespace {

using Values = SmallVector<Value>;

constexpr int64_t kMostTiles = 256;

/// How a vector divides into tiles.
struct TileGrid {
  VectorType tile;
  int64_t lanes, rows, columns;

  /// Nothing for a single tile, or what is not made of tiles.
  static std::optional<TileGrid> of(Type type) {
    auto vector = dyn_cast<VectorType>(type);
    if (!vector || vector.getRank() != 2 || !vector.allDimsScalable() ||
        !vector.getElementType().isIntOrFloat() ||
        vector.getElementTypeBitWidth() > kGranuleBits ||
        vector.getElementTypeBitWidth() < 8)
      return std::nullopt;
    VectorType tile = getTileType(vector.getElementType());
    int64_t lanes = tile.getDimSize(0);
    if (!isTileType(tile) || tile == vector || vector.getDimSize(0) % lanes ||
        vector.getDimSize(1) % lanes)
      return std::nullopt;
    return TileGrid{tile, lanes, vector.getDimSize(0) / lanes,
                    vector.getDimSize(1) / lanes};
  }

  int64_t size() const { return rows * columns; }
  bool isTooLarge() const {
    return rows > kMostTiles || columns > kMostTiles || size() > kMostTiles;
  }
};

/// The type of the op's first result or operand that has several tiles.
Type findWholeType(Operation *op) {
  for (TypeRange types :
       {TypeRange(op->getResults()), TypeRange(op->getOperands())})
    for (Type type : types)
      if (TileGrid::of(type))
        return type;
  return {};
}

/// Each method fails, before it builds anything, for a form that it lacks.
class OpSplitter {
public:
  OpSplitter(Operation *op, Type whole)
      : op(op), whole(cast<VectorType>(whole)), grid(*TileGrid::of(whole)),
        b(op->getLoc(), op) {}

  LogicalResult run() {
    using namespace vector;
    return llvm::TypeSwitch<Operation *, LogicalResult>(op)
        .Case([&](arith::ConstantOp constant) {
          auto splat = dyn_cast<SplatElementsAttr>(constant.getValue());
          if (!splat)
            return failure();
          return forEachTile([&](Place, int64_t) -> Value {
            return arith::ConstantOp::create(b, splat.resizeSplat(grid.tile));
          });
        })
        .Case([&](ub::PoisonOp) {
          return forEachTile([&](Place, int64_t) -> Value {
            return ub::PoisonOp::create(b, grid.tile);
          });
        })
        .Case([&](BroadcastOp broadcast) {
          Value source = broadcast.getSource();
          auto row = dyn_cast<VectorType>(source.getType());
          if (row && row.getRank() > 1)
            return failure();
          return forEachTile([&](Place place, int64_t) -> Value {
            return BroadcastOp::create(b, grid.tile,
                                       row && row.isScalable()
                                           ? partOf(source, place.column)
                                           : source);
          });
        })
        .Case<LoadOp, StoreOp>(
            [&](auto transfer) { return splitTransfer(transfer, {}); })
        .Case<MaskedLoadOp, MaskedStoreOp>([&](auto transfer) {
          return splitTransfer(transfer, transfer.getMask());
        })
        .Case<TransferReadOp, TransferWriteOp>([&](auto transfer) {
          AffineMap map = transfer.getPermutationMap();
          bool vertical = map.getSubMap({1, 0}).isMinorIdentity();
          if (!vertical && !map.isMinorIdentity())
            return failure();
          return splitTransfer(transfer, transfer.getMask(), vertical);
        })
        .Case([&](vector::OuterProductOp product) {
          return splitProduct(product, {});
        })
        .Case([&](MaskOp masking) {
          return splitProduct(dyn_cast_if_present<vector::OuterProductOp>(
                                  masking.getMaskableOp()),
                              masking.getMask());
        })
        .Case([&](TransposeOp transpose) {
          Values tiles = tilesOf(transpose.getVector());
          bool swaps = transpose.getPermutation()[0] == 1;
          return forEachTile([&](Place place, int64_t index) -> Value {
            return TransposeOp::create(
                b, tiles[swaps ? place.column * grid.rows + place.row : index],
                transpose.getPermutation());
          });
        })
        .Case([&](ExtractOp extract) { return splitExtract(extract); })
        .Case([&](InsertOp insert) { return splitInsert(insert); })
        .Default([&](Operation *) { return splitElementwise(); });
  }

private:
  struct Place {
    int64_t row, column;
  };

  Values tilesOf(Value value) {
    SmallVector<Type> types(grid.size(), TileGrid::of(value.getType())->tile);
    return UnrealizedConversionCastOp::create(b, types, value).getResults();
  }
  /// For each place, the tile that stands there for each operand.
  SmallVector<IRMapping> splitOperands() {
    SmallVector<IRMapping> mappings(grid.size());
    for (Value operand : op->getOperands())
      if (TileGrid::of(operand.getType()))
        for (auto [mapping, tile] : llvm::zip(mappings, tilesOf(operand)))
          mapping.map(operand, tile);
    return mappings;
  }

  /// Replaces the op by one tile for each place, or by nothing if it has no
  /// result.
  LogicalResult forEachTile(function_ref<Value(Place, int64_t)> make) {
    Values tiles;
    for (int64_t index = 0; index < grid.size(); ++index)
      tiles.push_back(
          make({index / grid.columns, index % grid.columns}, index));
    if (op->getNumResults() > 0)
      op->replaceAllUsesWith(
          UnrealizedConversionCastOp::create(b, whole, tiles));
    return success();
  }

  Value startOf(int64_t place) {
    return b.createOrFold<arith::MulIOp>(
        createSliceCount(b, grid.tile),
        arith::ConstantIndexOp::create(b, place));
  }

  Value maskAt(Value mask, Place place) {
    VectorType type = grid.tile.clone(b.getI1Type());
    Values extents = extentsOf(b, mask);
    if (extents.empty())
      return arith::ConstantOp::create(b, DenseElementsAttr::get(type, true));
    extents[0] = arith::SubIOp::create(b, extents[0], startOf(place.row));
    extents[1] = arith::SubIOp::create(b, extents[1], startOf(place.column));
    return vector::CreateMaskOp::create(b, type, extents);
  }

  /// The lanes of a row or column that lie along one tile.
  Value partOf(Value vector, int64_t place) {
    auto type = VectorType::get(grid.lanes, getElementTypeOrSelf(vector), true);
    if (vector.getType() == type)
      return vector;
    // Extended last, so that a product of the parts can be a widening one.
    Operation *source = vector.getDefiningOp();
    if (isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(source))
      return b
          .OpBuilder::create(b.getLoc(), source->getName().getIdentifier(),
                             partOf(source->getOperand(0), place), type)
          ->getResult(0);
    return vector::ScalableExtractOp::create(b, type, vector,
                                             place * grid.lanes);
  }

  Value rowAt(ArrayRef<Value> tiles, Value row) {
    Values slices(grid.columns);
    for (int64_t band = 0; band < grid.rows; ++band) {
      auto [isInside, local] = locate(row, band);
      for (auto [column, slice] : llvm::enumerate(slices)) {
        Value here = vector::ExtractOp::create(
            b, tiles[band * grid.columns + column], OpFoldResult(local));
        slice =
            slice ? arith::SelectOp::create(b, isInside, here, slice) : here;
      }
    }
    if (grid.columns == 1)
      return slices.front();
    Value joined = ub::PoisonOp::create(
        b, VectorType(VectorType::Builder(whole).dropDim(0)));
    for (auto [column, slice] : llvm::enumerate(slices))
      joined = vector::ScalableInsertOp::create(b, slice, joined,
                                                column * grid.lanes);
    return joined;
  }

  /// Whether `row` lies in a band of tiles, and its number there, or else 0.
  std::pair<Value, Value> locate(Value row, int64_t band) {
    Value local = arith::SubIOp::create(b, row, startOf(band));
    Value isInside =
        arith::CmpIOp::create(b, arith::CmpIPredicate::ult, local, startOf(1));
    return {isInside, arith::SelectOp::create(b, isInside, local, startOf(0))};
  }

  template <typename TransferOp>
  LogicalResult splitTransfer(TransferOp transfer, Value mask,
                              bool vertical = false) {
    if (!isa<MemRefType>(transfer.getBase().getType()) ||
        transfer.getIndices().size() < 2 || !isRectangle(mask))
      return failure();
    SmallVector<IRMapping> mappings = splitOperands();
    return forEachTile([&](Place place, int64_t index) -> Value {
      // Indices and the mask are in the order of memory.
      if (vertical)
        std::swap(place.row, place.column);
      if (mask)
        mappings[index].map(mask, maskAt(mask, place));
      Values indices(transfer.getIndices());
      Value &row = indices.end()[-2], &column = indices.back();
      row = arith::AddIOp::create(b, row, startOf(place.row));
      column = arith::AddIOp::create(b, column, startOf(place.column));
      auto part = cast<TransferOp>(b.clone(*op, mappings[index]));
      part.getIndicesMutable().assign(indices);
      if (op->getNumResults() == 0)
        return {};
      part->getResult(0).setType(grid.tile);
      return part->getResult(0);
    });
  }

  LogicalResult splitProduct(vector::OuterProductOp product, Value mask) {
    if (!product || !isRectangle(mask))
      return failure();
    Values sums =
        product.getAcc() ? tilesOf(product.getAcc()) : Values(grid.size());
    Values left, right;
    for (int64_t row = 0; row < grid.rows; ++row)
      left.push_back(partOf(product.getLhs(), row));
    for (int64_t column = 0; column < grid.columns; ++column)
      right.push_back(partOf(product.getRhs(), column));
    return forEachTile([&](Place place, int64_t index) {
      Value partMask = mask ? maskAt(mask, place) : Value();
      Operation *part = vector::OuterProductOp::create(
          b, grid.tile, left[place.row], right[place.column], sums[index],
          product.getKind());
      return vector::maskOperation(b, part, partMask)->getResult(0);
    });
  }

  LogicalResult splitExtract(vector::ExtractOp extract) {
    SmallVector<OpFoldResult> position = extract.getMixedPosition();
    if (position.empty())
      return failure();
    Value row = vector::getAsValues(b, b.getLoc(), position.front()).front();
    Value part = rowAt(tilesOf(extract.getSource()), row);
    if (position.size() == 2)
      part = vector::ExtractOp::create(b, part, position.back());
    extract.replaceAllUsesWith(part);
    return success();
  }

  LogicalResult splitInsert(vector::InsertOp insert) {
    SmallVector<OpFoldResult> position = insert.getMixedPosition();
    if (position.empty())
      return failure();
    Value row = vector::getAsValues(b, b.getLoc(), position.front()).front();
    Values tiles = tilesOf(insert.getDest());
    Value given = insert.getValueToStore();
    if (position.size() == 2)
      given = vector::InsertOp::create(b, given, rowAt(tiles, row),
                                       position.back());
    return forEachTile([&](Place place, int64_t index) -> Value {
      auto [isInside, local] = locate(row, place.row);
      Value old =
          vector::ExtractOp::create(b, tiles[index], OpFoldResult(local));
      Value slice = arith::SelectOp::create(b, isInside,
                                            partOf(given, place.column), old);
      return vector::InsertOp::create(b, slice, tiles[index],
                                      OpFoldResult(local));
    });
  }

  LogicalResult splitElementwise() {
    auto isAlike = [&](Type type) {
      std::optional<TileGrid> other = TileGrid::of(type);
      return !isa<VectorType>(type) || (other && other->lanes == grid.lanes);
    };
    if (!op->hasTrait<OpTrait::Elementwise>() || op->getNumResults() != 1 ||
        op->getResult(0).getType() != whole ||
        !llvm::all_of(op->getOperandTypes(), isAlike))
      return failure();
    SmallVector<IRMapping> mappings = splitOperands();
    return forEachTile([&](Place, int64_t index) {
      Value part = b.clone(*op, mappings[index])->getResult(0);
      part.setType(grid.tile);
      return part;
    });
  }

  Operation *op;
  VectorType whole;
  TileGrid grid;
  ImplicitLocOpBuilder b;
};

LogicalResult splitControlFlow(Operation *function) {
  TypeConverter converter;
  converter.addConversion([](Type type, SmallVectorImpl<Type> &parts) {
    std::optional<TileGrid> grid = TileGrid::of(type);
    parts.append(grid ? grid->size() : 1, grid ? grid->tile : type);
    return success();
  });
  ConversionTarget target(*function->getContext());
  RewritePatternSet patterns(function->getContext());
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                       target);
  ConversionConfig config;
  config.buildMaterializations = false;
  return applyPartialConversion(function, target, std::move(patterns), config);
}

} // namespace

LogicalResult tilewright::sme::splitIntoTiles(Operation *function) {
  auto ops = llvm::filter_to_vector(collect(function), [](Operation *op) {
    return findWholeType(op) && !isa<vector::MaskOp>(op->getParentOp());
  });
  if (ops.empty())
    return success();
  for (Operation *op : ops) {
    Type whole = findWholeType(op);
    if (TileGrid::of(whole)->isTooLarge())
      return op->emitError() << whole << " is past the limit of " << kMostTiles
                             << " tiles in a vector";
    if (isa_and_present<scf::SCFDialect>(op->getDialect()))
      continue;
    if (failed(OpSplitter(op, whole).run()))
      return op->emitOpError("on ")
             << whole << " has no lowering to SME in this form";
    op->erase();
  }
  if (failed(splitControlFlow(function)))
    return failure();

  auto casts = collect<UnrealizedConversionCastOp>(function);
  SmallVector<UnrealizedConversionCastOp> left;
  reconcileUnrealizedCasts(llvm::filter_to_vector(casts, findWholeType), &left);
  if (left.empty())
    return success();
  return emitError(left.front().getLoc(),
                   "a vector of ZA tiles cannot cross a function boundary, or "
                   "pass through any op but scf.for, scf.if and scf.while");
}
