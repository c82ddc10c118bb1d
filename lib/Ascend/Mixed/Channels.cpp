// The flags that guard hand-overs.

#include "Ascend/Mixed/Channels.h"

#include "Ascend/Mixed/Builders.h"
#include "Dialect/AscendC/CubeOps.h"
#include "Dialect/HIVM/HIVMDialect.h"
#include "Target/Chip.h"

using namespace mlir;
using namespace tilewright::asctile;
using tilewright::ascendc::CrossCoreSetFlagOp;
using tilewright::ascendc::CrossCoreWaitFlagOp;

namespace tilewright::mixed {
namespace {

Block *commonBlock(ArrayRef<Operation *> ops) {
  Block *block = ops.front()->getBlock();
  for (Operation *op : ops)
    while (!block->findAncestorOpInBlock(*op))
      block = block->getParentOp()->getBlock();
  return block;
}

/// The first and the last op of `block` that hold one of `ops`.
std::pair<Operation *, Operation *> spanIn(Block *block,
                                           ArrayRef<Operation *> ops) {
  auto holders = llvm::map_to_vector(
      ops, [&](Operation *op) { return block->findAncestorOpInBlock(*op); });
  auto [first, last] = std::minmax_element(
      holders.begin(), holders.end(),
      [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return {*first, *last};
}

/// The stage loop in `block` whose iterations pick the slots of `accesses`.
scf::ForOp stageLoopOf(Block *block,
                       ArrayRef<GlobalAccessOpInterface> accesses) {
  auto loop =
      dyn_cast<scf::ForOp>(block->findAncestorOpInBlock(*accesses.front()));
  if (!loop || !hivm::getLoopCoreType(loop))
    return {};
  for (GlobalAccessOpInterface access : accesses) {
    Value slot = access.getOffsets().front();
    if (isa_and_nonnull<arith::IndexCastOp, arith::TruncIOp, arith::ExtSIOp>(
            slot.getDefiningOp()))
      slot = slot.getDefiningOp()->getOperand(0);
    if (slot != loop.getInductionVar())
      return {};
  }
  return loop;
}

std::optional<Channel> channelOf(HandOver handOver) {
  if (handOver.stores.empty() || handOver.loads.empty())
    return std::nullopt;
  CoreKind from = coreOfTile(handOver.stores.front().getData());
  bool fromCube = from == CoreKind::Cube;
  Pipe reader = !handOver.isOnChip() ? Pipe::MTE2
                : fromCube           ? Pipe::V
                                     : Pipe::MTE1;
  Channel channel{.handOvers = {handOver},
                  .producer = {from, fromCube ? Pipe::FIX : Pipe::MTE3},
                  .consumer = {otherCore(from), reader}};
  ChannelEnd &producer = channel.producer, &consumer = channel.consumer;
  producer.users.assign(handOver.stores.begin(), handOver.stores.end());
  consumer.users.assign(handOver.loads.begin(), handOver.loads.end());
  // A load on chip moves nothing: its users read the slot itself.
  if (handOver.isOnChip())
    for (Operation *load : handOver.loads)
      llvm::append_range(consumer.users, load->getUsers());

  Block *block = commonBlock(llvm::to_vector(
      llvm::concat<Operation *>(producer.users, consumer.users)));
  producer.block = consumer.block = block;
  scf::ForOp writing = stageLoopOf(block, handOver.stores);
  scf::ForOp reading = stageLoopOf(block, handOver.loads);
  channel.isReadLate = writing && reading && reading->isBeforeInBlock(writing);
  if (!channel.isReadLate &&
      !spanIn(block, producer.users)
           .second->isBeforeInBlock(spanIn(block, consumer.users).first))
    return std::nullopt;

  if (channel.isReadLate || (writing && reading &&
                             llvm::equal(writing->getOperands().take_front(3),
                                         reading->getOperands().take_front(3),
                                         isEqualConstantIntOrValue))) {
    producer.stage = writing;
    producer.block = writing.getBody();
    consumer.stage = reading;
    consumer.block = reading.getBody();
    channel.slots = handOver.getSlotCount();
  }
  return channel;
}

bool tryMerge(Channel &into, const Channel &other) {
  if (!into.producer.stage || into.producer.stage != other.producer.stage ||
      into.consumer.stage != other.consumer.stage ||
      into.consumer.pipe != other.consumer.pipe)
    return false;
  into.handOvers.append(other.handOvers);
  into.producer.users.append(other.producer.users);
  into.consumer.users.append(other.consumer.users);
  return true;
}

/// Finds whether a tile's data comes, on every path, from one op.
class DataTrace {
public:
  explicit DataTrace(Operation *source) : source(source) {}

  bool reaches(Operation *op) {
    if (op == source)
      return true;
    if (auto found = known.find(op); found != known.end())
      return found->second;
    bool result = llvm::any_of(op->getOperands(), [&](Value operand) {
      return isTile(operand) && reaches(operand, op);
    });
    return known[op] = result;
  }

private:
  bool reaches(Value tile, Operation *reader) {
    for (Operation *user : tile.getUsers())
      if (auto product = dyn_cast<MatmulAccOp>(user);
          product && product.getAcc() == tile &&
          user->getBlock() == reader->getBlock() &&
          user->isBeforeInBlock(reader) && reaches(user))
        return true;
    Operation *producer = tile.getDefiningOp();
    if (auto branch = dyn_cast_or_null<scf::IfOp>(producer)) {
      unsigned index = cast<OpResult>(tile).getResultNumber();
      return reaches(branch.thenYield().getOperand(index),
                     branch.thenYield()) &&
             reaches(branch.elseYield().getOperand(index), branch.elseYield());
    }
    return producer && producer->getNumRegions() == 0 && reaches(producer);
  }

  Operation *source;
  DenseMap<Operation *, bool> known;
};

/// Whether the store `write` is sure to run, and only after all of `reads`,
/// because its data comes from theirs.
bool followsFrom(Operation *write, ArrayRef<Operation *> reads, Block *within) {
  if (!cast<GlobalAccessOpInterface>(write).getRealShape().empty())
    return false;
  for (Block *block = write->getBlock(); block != within;
       block = block->getParentOp()->getBlock())
    if (!isa<scf::ForOp>(block->getParentOp()))
      return false;
  return llvm::all_of(reads, [&](Operation *read) {
    return read->getBlock() == write->getBlock() &&
           DataTrace(read).reaches(write);
  });
}

/// Whether some store of `next` carries data from all the reads of `channel`.
bool feeds(const Channel &channel, const Channel &next) {
  return !channel.isReadLate && !next.isReadLate &&
         next.producer.core == channel.consumer.core &&
         next.producer.block == channel.consumer.block &&
         next.slots == channel.slots &&
         llvm::any_of(next.producer.users, [&](Operation *write) {
           return followsFrom(write, channel.consumer.users,
                              next.producer.block);
         });
}

Block *outerBlock(const ChannelEnd &end) {
  return end.stage ? end.stage->getBlock() : end.block;
}

bool needsFreeFlag(const Channel &channel, ArrayRef<Channel> all,
                   const Chip &chip) {
  Operation *around = outerBlock(channel.producer)->getParentOp();
  if (!isa<LoopLikeOpInterface>(around) &&
      !around->getParentOfType<LoopLikeOpInterface>())
    return false;
  // An answer computed from the slot shows that it has been read. Where a wait
  // stalls one pipe only, the answer must reach the writing pipe as well.
  return llvm::none_of(all, [&](const Channel &answer) {
    return outerBlock(answer.producer) == outerBlock(channel.producer) &&
           feeds(channel, answer) &&
           (!chip.has(Feature::CrossCoreWaitIsPerPipe) ||
            llvm::any_of(
                all, [&](const Channel &next) { return feeds(answer, next); }));
  });
}

void bracket(const ChannelEnd &end, std::optional<int64_t> waitId,
             std::optional<int64_t> setId) {
  auto [first, last] = spanIn(end.block, end.users);
  MixBuilder builder(first);
  builder.setLoc(end.users.front()->getLoc());
  if (waitId)
    CrossCoreWaitFlagOp::create(builder, end.core, end.pipe, *waitId);
  builder.setInsertionPointAfter(last);
  if (setId)
    CrossCoreSetFlagOp::create(builder, end.core, end.pipe, *setId);
}

/// Every slot starts free and ends free. A short group passes the credits of
/// its unused slots on, so that the next group's credits match its slots. An
/// empty one is no group.
template <typename FlagOp>
void balance(const Channel &channel, const ChannelEnd &end, Operation *edge) {
  MixBuilder builder(edge);
  builder.setLoc(end.users.front()->getLoc());
  for (int64_t slot = 0; slot < channel.slots; ++slot)
    FlagOp::create(builder, end.core, end.pipe, *channel.freeId);
  if (scf::ForOp stage = end.stage; stage && channel.slots > 1) {
    builder.setInsertionPointAfter(stage);
    Value used = stage.getUpperBound();
    Type type = used.getType();
    Index count = builder.index(used);
    Value last = builder.value(Index::select(count > 0, channel.slots, count));
    auto loop =
        scf::ForOp::create(builder, used, last, builder.integer(1, type));
    builder.setInsertionPointToStart(loop.getBody());
    FlagOp::create(builder, end.core, end.pipe, *channel.freeId);
  }
}

} // namespace

std::vector<Channel> planChannels(func::FuncOp function, int64_t idCount) {
  std::vector<Channel> channels;
  for (const HandOver &handOver : HandOver::collect(function))
    if (std::optional<Channel> channel = channelOf(handOver))
      if (llvm::none_of(channels, [&](Channel &known) {
            return tryMerge(known, *channel);
          }))
        channels.push_back(std::move(*channel));

  for (;; channels.pop_back()) {
    int64_t next = 0;
    for (Channel &channel : channels) {
      channel.readyId = next++;
      channel.freeId.reset();
      if (needsFreeFlag(channel, channels, Chip::of(function)))
        channel.freeId = next++;
    }
    if (next <= idCount)
      return channels;
  }
}

void insertFlags(func::FuncOp function, const Channel &channel) {
  bracket(channel.producer, channel.freeId, channel.readyId);
  bracket(channel.consumer, channel.readyId, channel.freeId);
  if (!channel.freeId)
    return;
  Block &body = function.front();
  balance<CrossCoreSetFlagOp>(channel, channel.consumer, &body.front());
  balance<CrossCoreWaitFlagOp>(channel, channel.producer, body.getTerminator());
}

} // namespace tilewright::mixed
