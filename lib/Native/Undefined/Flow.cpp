// How values pass through loops and branches.

#include "Native/Undefined/Flow.h"

#include "Dialect/AscTile/AscTile.h"
#include "Support/Ops.h"
#include "Transforms/Needs.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::native {

namespace {

/// Ops that pass their last `width` operands to blocks and results.
struct Port {
  SmallVector<Operation *, 2> senders;
  SmallVector<Block *, 2> receivers;
  size_t width;
};

SmallVector<Port, 2> portsOf(Operation *op) {
  size_t results = op->getNumResults();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {{{op, loop.getBody()->getTerminator()},
             {loop.getBody(), nullptr},
             results}};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {
        {{op, loop.getYieldOp()}, {loop.getBeforeBody()}, op->getNumOperands()},
        {{loop.getConditionOp()}, {loop.getAfterBody(), nullptr}, results}};
  if (!isa<scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp>(op))
    return {};
  Port port{{}, {nullptr}, results};
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (isa<scf::YieldOp>(block.getTerminator()))
        port.senders.push_back(block.getTerminator());
  return {port};
}

bool addsTo(Operation *root, Value accumulator) {
  return llvm::any_of(accumulator.getUsers(), [&](Operation *user) {
    return isa<MatmulAccOp>(user) && user->getOperand(0) == accumulator &&
           root->isAncestor(user);
  });
}

OpBuilder builderAt(Operation *owner, Block *receiver) {
  return receiver ? OpBuilder::atBlockBegin(receiver)
                  : OpBuilder(owner->getNextNode());
}

} // namespace

Flow::Flow(func::FuncOp kernel) {
  for (Block &block : kernel.getBody()) {
    States states;
    trace(block, states);
  }
}

Flow::~Flow() {
  for (Operation *marker : markers)
    marker->erase();
  for (auto &[op, added] : promised) {
    ResultRange results =
        addResults(op, TypeRange(ValueRange(added)))->getResults();
    for (auto [value, result] :
         llvm::zip(added, results.take_back(added.size())))
      replace(value.getDefiningOp(), result);
  }
}

Value Flow::mark(OpBuilder builder, Value accumulator) {
  auto marker = UnrealizedConversionCastOp::create(
      builder, accumulator.getLoc(), accumulator.getType(), accumulator);
  markers.insert(marker);
  return marker.getResult(0);
}

void Flow::trace(Block &block, States &states) {
  for (Operation &op : block) {
    if (markers.contains(&op))
      continue;
    for (Value operand : op.getOperands())
      if (Value state = states.lookup(operand))
        reads[{&op, operand}] = state;
    if (isa<AccumulatorOp>(op)) {
      states[op.getResult(0)] = op.getResult(0);
    } else if (auto update = dyn_cast<MatmulAccOp>(op)) {
      Value state = mark(OpBuilder(op.getNextNode()), update.getAcc());
      states[update.getAcc()] = state;
      updates[state] = &op;
    } else if (op.getNumRegions() > 0) {
      traceRegions(&op, states);
    }
  }
}

void Flow::traceRegions(Operation *op, States &states) {
  auto changed = llvm::filter_to_vector(
      states.keys(), [&](Value sum) { return addsTo(op, sum); });
  if (auto branch = dyn_cast<scf::IfOp>(op); branch && !changed.empty()) {
    OpBuilder builder(op);
    scf::IfOp::ensureTerminator(branch.getElseRegion(), builder, op->getLoc());
  }

  SmallVector<Port, 2> ports = portsOf(op);
  DenseMap<Block *, States> starts;
  for (const Port &port : ports)
    for (Block *receiver : port.receivers) {
      States &start = starts[receiver] = states;
      for (Value accumulator : changed)
        start[accumulator] = mark(builderAt(op, receiver), accumulator);
    }
  DenseMap<Operation *, States> ends{{op, states}};
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      States inside = starts.contains(&block) ? starts.at(&block) : states;
      trace(block, inside);
      ends[&block.back()] = inside;
    }

  for (const Port &port : ports)
    for (size_t i = 0; i < port.width + changed.size(); ++i) {
      Value accumulator = i < port.width ? Value() : changed[i - port.width];
      auto pick = [&](ValueRange values) {
        return values.take_back(port.width)[i];
      };
      Join &join = joins.emplace_back(Join{op, {}, {}});
      for (Operation *sender : port.senders)
        join.senders.push_back(
            {sender, accumulator ? ends[sender][accumulator]
                                 : read(sender, pick(sender->getOperands()))});
      for (Block *block : port.receivers) {
        Value value = accumulator ? starts[block][accumulator]
                      : block     ? pick(block->getArguments())
                                  : pick(op->getResults());
        join.receivers.push_back({block, value});
        receivers[value] = &join;
      }
    }
  if (!ports.empty())
    states = starts[nullptr];
}

Value Flow::read(Operation *user, Value operand) const {
  return reads.lookup_or({user, operand}, operand);
}

Value Flow::accumulatorOf(Value value) const {
  Operation *op = value.getDefiningOp();
  if (markers.contains(op))
    return op->getOperand(0);
  return isa_and_present<AccumulatorOp>(op) ? value : Value();
}

Operation *Flow::producerOf(Value value) const {
  return updates.lookup_or(value, value.getDefiningOp());
}

SmallVector<Value> Flow::resultsOf(Operation *op) const {
  if (markers.contains(op) || op->getNumRegions() > 0)
    return {};
  return (isa<MatmulAccOp>(op) ? op->getNextNode() : op)->getResults();
}

Join Flow::widen(const Join &join, Type type) {
  Location loc = join.owner->getLoc();
  auto standIn = [&](OpBuilder builder) {
    return UnrealizedConversionCastOp::create(builder, loc, type, ValueRange())
        .getResult(0);
  };
  Join added{join.owner, {}, {}};
  for (auto [op, sent] : join.senders) {
    Value value = standIn(OpBuilder(op));
    op->insertOperands(op->getNumOperands(), value);
    added.senders.push_back({op, value});
  }
  for (auto [block, received] : join.receivers) {
    Value value = block ? block->addArgument(type, loc)
                        : standIn(builderAt(join.owner, nullptr));
    if (!block)
      promised[join.owner].push_back(value);
    added.receivers.push_back({block, value});
  }
  return added;
}

} // namespace tilewright::native
