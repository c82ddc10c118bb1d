// Chooses a name for each variable of a printed kernel.

#include "Ascend/Emit/ValueNames.h"

#include "Analysis/RegionFlow.h"
#include "Ascend/Emit/CppText.h"
#include "Dialect/AscendC/AscendC.h"
#include "Support/Ops.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

// C++'s keywords, and the plain words that C, POSIX and the compilers that read
// our output give a meaning. The rest are those that our own text uses.
static constexpr StringLiteral kReservedWords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch "
    "char class co_await co_return co_yield compl concept const const_cast "
    "consteval constexpr constinit continue decltype default delete do double "
    "dynamic_cast else enum explicit export extern false float for friend goto "
    "if inline int long mutable namespace new noexcept not not_eq nullptr "
    "operator or or_eq private protected public register reinterpret_cast "
    "requires restrict return short signed sizeof static static_assert "
    "static_cast struct switch template this thread_local throw true try "
    "typedef typeid typename typeof union unsigned using virtual void volatile "
    "while xor xor_eq "
    "assert block_idx block_num complex errno half i386 imaginary linux "
    "noreturn offsetof printf stderr stdin stdout tw unix";

/// What the first call that touches `buffer` does, as a word.
static StringRef roleOf(Value buffer) {
  if (elementOf(buffer).isUnsignedInteger())
    return "scratch";
  while (!buffer.use_empty()) {
    Operation *first = nullptr;
    for (Operation *user : buffer.getUsers())
      if (!first || first->getBlock() != user->getBlock() ||
          user->isBeforeInBlock(first))
        first = user;
    if (auto view = dyn_cast<ViewLikeOpInterface>(first)) {
      buffer = view.getViewDest();
      continue;
    }
    auto call = dyn_cast<ApiCall>(first);
    if (!call)
      break;
    if (call.getPipe() == Pipe::MTE2 || call.getPipe() == Pipe::MTE1)
      return "loaded";
    if (first->getOperand(0) != buffer)
      return "scratch";
    StringRef name = first->getName().stripDialect();
    return name.take_until([](char c) { return c == '_' || c == '.'; });
  }
  return "tile";
}

static StringRef stemOf(Value value) {
  Operation *op = value.getDefiningOp();
  if (loopCountedBy(value))
    return "i";
  if (!op)
    return isa<FunctionOpInterface>(ownerOf(value)) ? "arg" : "carried";
  return isa<LocalTensorAutoOp>(op)  ? roleOf(value)
         : isa<GetBlockIdxOp>(op)    ? "block"
         : isa<GetBlockNumOp>(op)    ? "blocks"
         : isa<GetSubBlockIdxOp>(op) ? "sub_block"
                                     : "v";
}

ValueNames::ValueNames(Operation *kernel) {
  forEachIdentifier(kReservedWords, [&](StringRef word) { reserve(word); });
  kernel->walk([&](Operation *op) {
    if (isa<LocalTensorAutoOp, GlobalTensorOp, GlobalWindowOp, AssertOp>(op))
      tileLocations.insert(op->getLoc());
  });
}

StringRef ValueNames::userNameOf(Value value) const {
  Location loc = value.getLoc();
  if (value.getType().isIntOrIndexOrFloat() && tileLocations.contains(loc))
    return "";
  while (auto callSite = dyn_cast<CallSiteLoc>(loc))
    loc = callSite.getCallee();
  auto named = dyn_cast<NameLoc>(loc);
  return named ? named.getName().getValue() : "";
}

std::string ValueNames::nameOf(Value value) {
  StringRef userName = userNameOf(value), stem = stemOf(value);
  if (userName.empty())
    return numbered(stem);
  return stem == "scratch" ? named((userName + "_scratch").str())
                           : usersOwn(userName);
}

std::string ValueNames::named(StringRef hint) {
  std::string name = cppIdentifier(hint);
  // Macros and types that we do not know have capitals or end in `_t`.
  if (llvm::isUpper(name.front()) || StringRef(name).ends_with("_t"))
    name += name.back() == '_' ? "" : "_";
  return taken.insert(name).second ? name : numbered(name);
}

std::string ValueNames::usersOwn(StringRef hint) {
  // No list of the headers' macros and globals is complete, but each of them
  // has a capital or an underscore, and only include guards end in one.
  std::string name = cppIdentifier(hint);
  if (llvm::isUpper(name.front()) && StringRef(name).contains('_'))
    name = StringRef(name).lower();
  bool isPlainWord =
      llvm::none_of(name, [](char c) { return llvm::isUpper(c) || c == '_'; });
  return named(isPlainWord || name.back() == '_' ? name : name + "_");
}

std::string ValueNames::numbered(StringRef stem) {
  std::string prefix = stem.str();
  if (stem.size() > 1 && !stem.ends_with("_"))
    prefix += '_';
  while (true) {
    std::string name = prefix + std::to_string(nextNumber[prefix]++);
    if (taken.insert(name).second)
      return name;
  }
}
