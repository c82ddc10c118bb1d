// Gives each tile id its number.
//
// An id lives on in other values: the tile that it is cast to, the id cast back
// from that, and whatever an `scf` op passes it to. Together they form a web,
// which takes the first tile that is free wherever any of them is live.

#include "Dialect/ArmSME/ArmSME.h"
#include "Native/SME/TileLiveness.h"
#include "Support/Assert.h"
#include "Support/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/SetVector.h"

#define GEN_PASS_DEF_ALLOCATEARMSMETILESPASS
#include "Native/SME/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::sme;

namespace {

bool isCast(Operation *op) {
  return isa<CastTileToVectorOp, CastVectorToTileOp>(op);
}

bool onlyPassesOn(Operation *op) {
  return isa<RegionBranchOpInterface, RegionBranchTerminatorOpInterface>(op);
}

class Allocator {
public:
  explicit Allocator(func::FuncOp function)
      : function(function), liveness(function), flows(findFlows(function)) {}

  LogicalResult findMembers() {
    members.insert_range(requests);
    for (Value tile : findTiles(function)) {
      members.insert(tile);
      SmallVector<Operation *> ops(tile.getUsers());
      if (Operation *definition = tile.getDefiningOp())
        ops.push_back(definition);
      for (Operation *op : ops)
        if (!isCast(op) && !onlyPassesOn(op))
          return op->emitOpError(
              "still treats a tile as a value; run convert-vector-to-llvm with "
              "enable-arm-sme before allocating tiles");
    }
    for (size_t next = 0; next < members.size(); ++next)
      for (OpOperand &use : members[next].getUses()) {
        Operation *user = use.getOwner();
        if (isa<func::ReturnOp, CallOpInterface>(user))
          return user->emitError("a ZA tile cannot cross a function boundary");
        if (isCast(user))
          members.insert(user->getResult(0));
        members.insert_range(flows.lookup(&use));
      }
    return success();
  }

  LogicalResult formWebs() {
    for (Value member : members)
      webs.add(member, rangeWithDerived(member));
    for (Value member : members)
      if (Operation *op = member.getDefiningOp(); op && isCast(op))
        if (members.contains(op->getOperand(0)))
          webs.merge(op->getOperand(0), member);

    SmallVector<llvm::BitVector> ownRanges;
    for (GetTileIdOp request : requests)
      ownRanges.push_back(webs.of(request).range);
    for (auto &[operand, inputs] : flows)
      for (Value input : inputs) {
        if (!members.contains(input))
          continue;
        if (!members.contains(operand->get()))
          return operand->getOwner()->emitError(
              "passes a number where a tile id is passed on another path");
        webs.merge(operand->get(), input);
      }

    for (auto [i, later] : llvm::enumerate(requests))
      for (auto [j, earlier] :
           llvm::enumerate(ArrayRef(requests).take_front(i)))
        if (&webs.of(later) == &webs.of(requests[j]) &&
            ownRanges[i].anyCommon(ownRanges[j])) {
          InFlightDiagnostic error =
              later.emitError("control flow puts this tile in the place of "
                              "another that is live");
          error.attachNote(earlier->getLoc()) << "the other tile";
          return error;
        }
    return success();
  }

  LogicalResult assign() {
    llvm::MapVector<Webs::Web *, GetTileIdOp> firstRequests;
    for (GetTileIdOp request : requests)
      firstRequests.insert({&webs.of(request), request});

    // Plans go first: they hold together where first fit might not.
    for (auto [web, request] : firstRequests)
      if (std::optional<uint32_t> planned = request.getPlanned())
        web->tile = webs.findFreeTile(web->range, web->elementBytes, *planned);
    for (Webs::Web *web : webs.inPackingOrder()) {
      GetTileIdOp request = firstRequests.lookup(web);
      if (!request || web->tile)
        continue;
      web->tile = webs.findFreeTile(web->range, web->elementBytes);
      if (!web->tile)
        return request.emitError("ran out of ZA tiles: no tile of ")
               << 8 * web->elementBytes << "-bit elements is free here";
    }
    for (Webs::Web *a : llvm::make_first_range(firstRequests))
      for (Webs::Web *b : llvm::make_first_range(firstRequests))
        TW_ASSERT(a >= b ||
                      !(getCoveredTiles(a->elementBytes, *a->tile) &
                        getCoveredTiles(b->elementBytes, *b->tile)) ||
                      !a->range.anyCommon(b->range),
                  "tiles that are live together share no part of ZA");

    for (Value member : members) {
      auto cast = member.getDefiningOp<CastTileToVectorOp>();
      if (!cast || members.contains(cast.getId()))
        continue;
      std::optional<int64_t> number = getConstantIntValue(cast.getId());
      Webs::Web &web = webs.of(member);
      if (!number || *number < 0 || *number >= web.elementBytes ||
          (web.tile && *web.tile != *number))
        return cast.emitError("a tile id comes from arm_sme.get_tile_id, or is "
                              "the same constant on every path");
      web.tile = *number;
    }
    return success();
  }

  void rewrite() {
    OpBuilder builder(function.getContext());
    SmallVector<Operation *> dead;
    for (Value member : members) {
      Webs::Web &web = webs.of(member);
      Type idType = builder.getIntegerType(8 * web.elementBytes);
      TW_ASSERT(!web.tile || *web.tile < web.elementBytes,
                "ZA has as many tiles of a type as that has bytes");
      builder.setInsertionPointAfterValue(member);
      // Only a web in code that never runs has no tile.
      Value number = arith::ConstantIntOp::create(builder, member.getLoc(),
                                                  idType, web.tile.value_or(0));
      // What carried a tile now carries an unused number, for -canonicalize.
      member.setType(idType);
      member.replaceAllUsesWith(number);
      if (Operation *op = member.getDefiningOp(); op && !onlyPassesOn(op))
        dead.push_back(op);
    }
    for (Operation *op : dead) {
      Operation *source =
          isCast(op) ? op->getOperand(0).getDefiningOp() : nullptr;
      op->erase();
      if (source && source->use_empty() && isa<arith::ConstantOp>(source))
        source->erase();
    }
  }

private:
  /// An intrinsic may see an id only after arithmetic: widened, or as a mask.
  llvm::BitVector rangeWithDerived(Value id) const {
    llvm::BitVector range = liveness.rangeOf(id);
    SetVector<Value> derived;
    derived.insert(id);
    for (size_t next = 0; next < derived.size(); ++next)
      for (Operation *user : derived[next].getUsers())
        if (isa_and_present<arith::ArithDialect>(user->getDialect()))
          for (Value result : user->getResults())
            if (derived.insert(result))
              range |= liveness.rangeOf(result);
    return range;
  }

  func::FuncOp function;
  TileLiveness liveness;
  Flows flows;
  SmallVector<GetTileIdOp> requests = collect<GetTileIdOp>(function);
  SetVector<Value> members;
  Webs webs;
};

} // namespace

TW_PASS(sme, AllocateArmSMETilesPass, func::FuncOp function) {
  Allocator allocator(function);
  if (failed(checkTilesStayInside(function)) ||
      failed(allocator.findMembers()) || failed(allocator.formWebs()) ||
      failed(allocator.assign()))
    return failure();
  allocator.rewrite();
  return success();
}
