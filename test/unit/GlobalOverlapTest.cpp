// What the overlap analysis proves, and what it must not.

#include "Analysis/GlobalOverlap.h"
#include "Dialect/AscTile/AscTile.h"
#include "Pipelines/Registration.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace tilewright::asctile;

namespace {

constexpr const char *kKernel = R"(
  !p = memref<*xf32, 22>
  !v = tensor<?xf32, #asctile.global>
  !m = tensor<?x?xf32, #asctile.global>
  !b = tensor<?x?x?xf32, #asctile.global>
  !t = tensor<64xf32, #asctile.local<UB>>
  !s = tensor<64x64xf32, #asctile.local<UB>>
  func.func @f(%px: !p {1}, %py: !p {2}, %n: i32, %k: i32, %t: !t, %s: !s) {{
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %c63 = arith.constant 63 : i32
    %c64 = arith.constant 64 : i32
    %c128 = arith.constant 128 : i32
    %id = ascendc.get_block_idx : i32
    %blocks = ascendc.get_block_num : i32
    %x = asctile.tensor %px(%n) : !p, !v
    %y = asctile.tensor %py(%n) : !p, !v
    %m = asctile.tensor %px(%n, %k) : !p, !m
    {0}
    return
  })";

/// A kernel whose body holds accesses. `values` fill in that, as in `formatv`.
struct Accesses {
  explicit Accesses(const char *body, auto... values)
      : body(llvm::formatv(body, values...)) {}

  Accesses &marked(StringRef x, StringRef y = "") {
    xAttributes = x;
    yAttributes = y;
    return *this;
  }
  /// The first access, against the second.
  bool within() {
    std::vector<GlobalWindow> windows = parse();
    return mayOverlap(windows.at(0), windows.at(1));
  }
  /// The last access, against the first in a later iteration of the outer loop.
  bool across(std::optional<int64_t> distance = std::nullopt) {
    std::vector<GlobalWindow> windows = parse();
    return mayOverlapAcross(windows.back(), windows.front(), loop, distance);
  }

private:
  std::vector<GlobalWindow> parse() {
    static MLIRContext context = [] {
      DialectRegistry registry;
      tilewright::registerDialects(registry);
      return MLIRContext(registry, MLIRContext::Threading::DISABLED);
    }();
    module = parseSourceString<ModuleOp>(
        llvm::formatv(kKernel, body, xAttributes, yAttributes).str(), &context);
    if (!module)
      throw std::invalid_argument(body);
    std::vector<GlobalWindow> windows;
    module->walk(
        [&](GlobalAccessOpInterface op) { windows.push_back(windowOf(op)); });
    module->walk([&](scf::ForOp innerFirst) { loop = innerFirst; });
    return windows;
  }

  std::string body;
  StringRef xAttributes, yAttributes;
  OwningOpRef<ModuleOp> module;
  Operation *loop = nullptr;
};

constexpr const char *kCopy = R"(
  %hop = arith.muli %blocks, %c64 : i32
  scf.for %o = %id to %n step {0} : i32 {{
    %0 = asctile.load %x[%o] : !v, !t
    asctile.store %0, {1}[%o] : !t, !v
  })";

TEST(GlobalOverlap, StepsOfAtLeastATileAreDisjoint) {
  EXPECT_TRUE(Accesses(kCopy, "%c64", "%x").within());
  EXPECT_FALSE(Accesses(kCopy, "%c63", "%x").across(2));
  for (const char *step : {"%c64", "%hop"})
    EXPECT_FALSE(Accesses(kCopy, step, "%x").across()) << step;
  for (const char *step : {"%c63", "%blocks", "%k"})
    EXPECT_TRUE(Accesses(kCopy, step, "%x").across()) << step;
}

TEST(GlobalOverlap, ArgumentsMayAliasAtAnyOffset) {
  const char *alone = "{asctile.noalias}", *group = "{asctile.alias_group = 0}";
  EXPECT_TRUE(Accesses(kCopy, "%hop", "%y").across());
  EXPECT_FALSE(Accesses(kCopy, "%c1", "%y").marked(alone).across());
  EXPECT_FALSE(Accesses(kCopy, "%hop", "%y").marked(group, group).across());
  EXPECT_TRUE(Accesses(kCopy, "%hop", "%y").marked(group, group).within());
  EXPECT_FALSE(Accesses(kCopy, "%hop", "%y").marked(group).within());
}

TEST(GlobalOverlap, OffsetsAndBasesAddUp) {
  const char *stores = R"(
    %j = arith.subi %k, {0} : i32
    %z = asctile.tensor %px(%n) offset({0}) : !p, !v
    asctile.store %t, %x[%k] : !t, !v
    asctile.store %t, {1} : !t, !v)";
  for (const char *second : {"%x[%j]", "%z[%k]"}) {
    EXPECT_FALSE(Accesses(stores, "%c64", second).within()) << second;
    EXPECT_TRUE(Accesses(stores, "%c63", second).within()) << second;
  }
  EXPECT_TRUE(Accesses(stores, "%c0", "%x[%n]").within());
  EXPECT_FALSE(Accesses(stores, "%n", "%z[%id]").within());
}

TEST(GlobalOverlap, OtherShapesOfOnePointerCompareByAddress) {
  const char *stores = R"(
    %other = asctile.tensor %px(%k, %n) : !p, !m
    asctile.store %s, %m[%c0, %c0] : !s, !m
    asctile.store %s, %other[%c0, %c64] : !s, !m)";
  EXPECT_TRUE(Accesses(stores).within());
}

TEST(GlobalOverlap, ColumnsOfAFusedArrayAreDisjoint) {
  const char *columns = R"(
    %q = asctile.tensor %px(%n, %c64) strides(%c128) : !p, !m
    %r = asctile.tensor %px(%n, %c64) offset({0}) strides(%c128) : !p, !m
    asctile.store %s, %q[%k, %id] : !s, !m
    asctile.store %s, %r[%id, %k] : !s, !m)";
  EXPECT_FALSE(Accesses(columns, "%c64").within());
  EXPECT_TRUE(Accesses(columns, "%c63").within());
  EXPECT_TRUE(Accesses(columns, "%c128").within());
}

TEST(GlobalOverlap, TilesNumberedByDivisionAreDisjoint) {
  const char *tiles = R"(
    scf.for %i = %id to %n step %blocks : i32 {{
      %q = arith.divsi %i, %k : i32
      %r = arith.remsi %i, {1} : i32
      %row = arith.muli %q, %c64 : i32
      %column = arith.muli %r, {0} : i32
      asctile.store %s, %m[%row, %column] : !s, !m
    })";
  EXPECT_FALSE(Accesses(tiles, "%c64", "%k").across());
  EXPECT_TRUE(Accesses(tiles, "%c63", "%k").across());
  EXPECT_TRUE(Accesses(tiles, "%c64", "%n").across());
}

TEST(GlobalOverlap, ThreeCoordinatesFromOneNumberAreDisjoint) {
  const char *tiles = R"(
    %cube = asctile.tensor %px(%n, %n, %n) : !p, !b
    %both = arith.muli %n, %k : i32
    scf.for %i = %id to %n step %blocks : i32 {{
      %batch = arith.divsi %i, %both : i32
      %rest = arith.remsi %i, %both : i32
      %head = arith.divsi %rest, %k : i32
      %part = arith.remsi %i, %k : i32
      %column = arith.muli %part, %c64 : i32
      asctile.store %t, %cube[%batch, %head, %column] : !t, !b
    })";
  EXPECT_FALSE(Accesses(tiles).across());
}

TEST(GlobalOverlap, AHashIsNoPolynomial) {
  // Without wrapping, the first offset would be at least 64.
  const char *slots = R"(
    %factor = arith.constant {0} : i32
    %hash = arith.muli %id, %factor : i32
    %slot = arith.remsi %hash, %c63 : i32
    %at = arith.addi %slot, %c64 : i32
    asctile.store %t, %x[%at] : !t, !v
    asctile.store %t, %x[%c0] : !t, !v)";
  EXPECT_FALSE(Accesses(slots, 5).within());
  EXPECT_TRUE(Accesses(slots, 1640531527).within());
}

TEST(GlobalOverlap, AnInnerLoopMayBeInAnyIteration) {
  const char *nest = R"(
    scf.for %i = %c0 to %n step %c128 : i32 {{
      scf.for %j = %c0 to {0} step %c64 : i32 {{
        %o = arith.addi %i, %j : i32
        asctile.store %t, %x[%o] : !t, !v
      }
    })";
  EXPECT_FALSE(Accesses(nest, "%c128").across());
  EXPECT_TRUE(Accesses(nest, "%k").across());
}

TEST(GlobalOverlap, ACarriedOffsetAdvances) {
  const char *carried = R"(
    %end = scf.for %i = %c0 to %n step %c1 iter_args(%o = %k) -> i32 : i32 {{
      asctile.store %t, %x[%o] : !t, !v
      %next = arith.addi %o, {0} : i32
      scf.yield %next : i32
    })";
  EXPECT_FALSE(Accesses(carried, "%c64").across());
  EXPECT_TRUE(Accesses(carried, "%c63").across());
  EXPECT_TRUE(Accesses(carried, "%i").across());
}

TEST(GlobalOverlap, AScatterSpansItsDimension) {
  const char *stores = R"(
    %rows = asctile.arange %k : tensor<64xi32, #asctile.local<UB>>
    asctile.scatter %m[%c0], %rows, %s, 0 : !m, tensor<64xi32, #asctile.local<UB>>, !s
    asctile.store %s, %m[%c128, %c0] : !s, !m)";
  EXPECT_TRUE(Accesses(stores).within());
}

} // namespace
