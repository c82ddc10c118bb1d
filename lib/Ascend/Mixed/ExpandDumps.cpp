// -asctile-expand-dumps: prints a tile or a global tensor in its shape, by
// loops around what every target can print: text, scalars, and a row in UB.

#include "Ascend/Mixed/Builders.h"
#include "Ascend/Mixed/HandOver.h"
#include "Dialect/AscTile/Debugging.h"
#include "Support/Ops.h"
#include "Transforms/Calls.h"
#include "Transforms/StorageFormats.h"
#include "Transforms/SubBlocks.h"

#define GEN_PASS_DEF_EXPANDDUMPS
#include "Ascend/Mixed/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asctile;
using namespace tilewright::mixed;

namespace {

/// A larger tile may not fit UB, or only in slices, so it goes through a
/// workspace, from which it is read in pieces of a row.
constexpr int64_t kMostElementsInPlace = 4096, kPieceElements = 512;

bool isInCubeInput(Value tile) {
  return !llvm::is_contained({Memory::UB, Memory::L0C, Memory::Auto},
                             memoryOf(tile));
}

bool onlyMoves(Operation *op) {
  return isa_and_present<CopyOp, TransposeOp, ReshapeOp, CastOp, ReluOp>(op);
}

/// Nothing leaves the cube's inputs, so their elements are fetched again. Null
/// if control flow hides where they came from.
Value readableTwinOf(Value tile) {
  Operation *op = tile.getDefiningOp();
  if (isa_and_present<LoadOp>(op) && isInCubeInput(tile))
    return repeatIntoUB(op);
  if (!onlyMoves(op))
    return isInCubeInput(tile) ? Value() : tile;
  Value source = readableTwinOf(op->getOperand(0));
  if (source == op->getOperand(0) && !isInCubeInput(tile))
    return tile;
  auto copy = dyn_cast<CopyOp>(op);
  if (!source || (copy && copy.getDistrib()))
    return {};
  MixBuilder b(op);
  RankedTensorType type = withMemory(tile.getType(), Memory::Auto);
  if (isTransposingCopy(op)) {
    type = withShape(type, {type.getDimSize(1), type.getDimSize(0)});
    return TransposeOp::create(b, b.window(source, type, copy.getOffsets()),
                               ArrayRef<int64_t>{1, 0});
  }
  Operation *twin = b.clone(*op);
  twin->setOperand(0, source);
  twin->getResult(0).setType(type);
  return twin->getResult(0);
}

class Expander {
public:
  explicit Expander(DumpTensorOp op)
      : b(op), formats(op->getAttr(kFormats)), endsLine(!formats) {}

  void printGlobal(Value global, TypeAttr storedAs) {
    SmallVector<Value> sizes;
    for (uint32_t axis = 0; axis < shapeOf(global).size(); ++axis)
      sizes.push_back(b.createOrFold<DimOp>(b.getI64Type(), global, axis));
    printRows(ArrayRef(sizes).drop_back(), [&] {
      forEach(sizes.back(), ", ", [&] {
        Value element = GetValueOp::create(b, getElementTypeOrSelf(global),
                                           global, position);
        auto print = PrintOp::create(b, b.getStrArrayAttr({"", ""}), element);
        format(print);
        if (TileBuilder before(print); storedAs)
          print->setOperand(0, decode(before, element, storedAs.getValue()));
      });
    });
  }

  void printTile(Value tile, func::FuncOp workspaceOwner) {
    if (getElementTypeOrSelf(tile).isInteger(1)) {
      auto bytes = withMemory(typeOf(tile).clone(b.getI8Type()), Memory::UB);
      tile = CastOp::create(b, bytes, asctile::RoundMode::Default, tile);
      formats = formats ? formats : b.getStrArrayAttr(kBooleanFormat);
    }
    ArrayRef<int64_t> shape = shapeOf(tile);
    SmallVector<Value> sizes;
    for (int64_t size : shape.drop_back())
      sizes.push_back(b.integer(size));
    if (workspaceOwner &&
        typeOf(tile).getNumElements() > kMostElementsInPlace) {
      Value workspace =
          createWorkspace(workspaceOwner, b.getLoc(), typeOf(tile));
      StoreOp::create(b, tile, workspace, b.zeroOffsets(shape.size() + 1),
                      ValueRange());
      position.push_back(b.integer(0));
      return printRows(sizes, [&] { printInPieces(workspace); });
    }
    tile = b.move(tile, Memory::UB);
    SmallVector<int64_t> row(shape.size(), 1);
    row.back() = shape.back();
    printRows(sizes, [&] {
      dump(b.window(tile, withShape(tile.getType(), row), at(b.integer(0))));
    });
  }

  void finish() {
    if (endsLine)
      print("\n");
  }

private:
  void print(StringRef text) {
    PrintOp::create(b, b.getStrArrayAttr(text), ValueRange());
  }

  void format(Operation *op) {
    if (formats)
      op->setAttr(kFormats, formats);
  }

  void dump(Value row) { format(DumpTensorOp::create(b, row)); }

  SmallVector<Value> at(Value column) const {
    SmallVector<Value> offsets = position;
    offsets.push_back(column);
    return offsets;
  }

  /// The counter is the last of `position` while `body` builds.
  void forEach(Value count, StringRef separator, function_ref<void()> body) {
    Type type = count.getType();
    Value zero = b.integer(0, type), one = b.integer(1, type);
    auto loop = scf::ForOp::create(b, zero, count, one);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(loop.getBody());
    position.push_back(loop.getInductionVar());
    auto follows =
        scf::IfOp::create(b, b.condition(b.index(position.back()) > 0));
    b.setInsertionPointToStart(follows.thenBlock());
    print(separator);
    b.setInsertionPointAfter(follows);
    body();
    position.pop_back();
  }

  void printRows(ArrayRef<Value> sizes, function_ref<void()> printElements,
                 size_t indent = 1) {
    print("[");
    if (sizes.empty())
      printElements();
    else
      forEach(sizes.front(), ",\n" + std::string(indent, ' '), [&] {
        printRows(sizes.drop_front(), printElements, indent + 1);
      });
    print("]");
  }

  void printInPieces(Value workspace) {
    int64_t width = shapeOf(workspace).back();
    int64_t piece = std::min(width, kPieceElements), rest = width % piece;
    auto load = [&](int64_t count, ValueRange offsets) {
      Type element = getElementTypeOrSelf(workspace);
      return b.load(workspace, tileType({count}, element), offsets);
    };
    forEach(b.integer(width / piece), ", ", [&] {
      SmallVector<Value> offsets = position;
      offsets.back() = b.value(b.index(offsets.back()) * piece);
      dump(load(piece, offsets));
    });
    if (rest == 0)
      return;
    print(", ");
    dump(load(rest, at(b.integer(width - rest))));
  }

  MixBuilder b;
  Attribute formats;
  bool endsLine;
  SmallVector<Value> position;
};

/// Whether the vector cores of a block may hold different tiles.
bool sharesOutTiles(func::FuncOp function) {
  return anyWithin(function, [](Operation *op) {
    return isSubBlockQuery(op) || (isa<CopyOp>(op) && distribOf(op));
  });
}

} // namespace

TW_PASS(mixed, ExpandDumps, func::FuncOp function) {
  if (useWorkspace && failed(refuseCalls(function)))
    return failure();
  auto dumps = collect<DumpTensorOp>(function);
  if (dumps.empty())
    return success();
  bool maySpill = useWorkspace && !sharesOutTiles(function);
  for (DumpTensorOp op : dumps) {
    Expander expander(op);
    if (isGlobal(op.getSource())) {
      expander.printGlobal(op.getSource(),
                           op->getAttrOfType<TypeAttr>(kStoredAs));
    } else if (Value tile = readableTwinOf(op.getSource())) {
      expander.printTile(tile, maySpill ? function : func::FuncOp());
    } else {
      return op.emitError(
          "a tile in the cube's input memories cannot be read back "
          "once it is carried or joined; print it before that");
    }
    expander.finish();
    op.erase();
  }
  return success();
}
