// What the overlap analysis proves, and what it must not.

#include "Analysis/GlobalOverlap.h"
#include "Dialect/AscTile/AscTile.h"
#include "Pipelines/Registration.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace tilewright::asctile;

namespace {

/// A kernel whose body holds two accesses, the first and the second.
class Accesses {
public:
  explicit Accesses(StringRef body, StringRef xAttr = "",
                    StringRef yAttr = "") {
    static MLIRContext context = [] {
      DialectRegistry registry;
      tilewright::registerDialects(registry);
      return MLIRContext(registry, MLIRContext::Threading::DISABLED);
    }();
    std::string text = R"(
      !p = memref<*xf32, 22>
      !v = tensor<?xf32, #asctile.global>
      !m = tensor<?x?xf32, #asctile.global>
      !b = tensor<?x?x?xf32, #asctile.global>
      !t = tensor<64xf32, #asctile.local<UB>>
      !s = tensor<64x64xf32, #asctile.local<UB>>
      func.func @f(%px: !p {)" +
                       xAttr.str() + "}, %py: !p {" + yAttr.str() + R"(},
                   %n: i32, %k: i32, %t: !t, %s: !s) {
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
        )" + body.str() +
                       "\nreturn\n}";
    module = parseSourceString<ModuleOp>(text, &context);
    if (!module)
      return;
    module->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<GlobalAccessOpInterface>(op))
        windows.push_back(windowOf(op));
      if (!loop && isa<scf::ForOp>(op))
        loop = op;
    });
  }

  bool within() const { return mayOverlap(windows.at(0), windows.at(1)); }
  /// The last access, against the first in a later iteration of the outer loop.
  bool across(std::optional<int64_t> distance = std::nullopt) const {
    return mayOverlapAcross(windows.at(windows.size() - 1), windows.at(0), loop,
                            distance);
  }

private:
  OwningOpRef<ModuleOp> module;
  std::vector<GlobalWindow> windows;
  Operation *loop = nullptr;
};

std::string copyLoop(StringRef step, StringRef destination) {
  return ("%hop = arith.muli %blocks, %c64 : i32\n"
          "scf.for %o = %id to %n step " +
          step +
          " : i32 {\n"
          "  %0 = asctile.load %x[%o] : !v, !t\n"
          "  asctile.store %0, " +
          destination + "[%o] : !t, !v\n}")
      .str();
}

std::string twoStores(StringRef setUp, StringRef second) {
  return (setUp + "\nasctile.store %t, %x[%k] : !t, !v\nasctile.store %t, " +
          second + " : !t, !v")
      .str();
}

TEST(GlobalOverlap, StepsOfAtLeastATileAreDisjoint) {
  EXPECT_TRUE(Accesses(copyLoop("%c64", "%x")).within());
  EXPECT_FALSE(Accesses(copyLoop("%c64", "%x")).across());
  EXPECT_FALSE(Accesses(copyLoop("%hop", "%x")).across());
  EXPECT_TRUE(Accesses(copyLoop("%c63", "%x")).across());
  EXPECT_FALSE(Accesses(copyLoop("%c63", "%x")).across(2));
  EXPECT_TRUE(Accesses(copyLoop("%blocks", "%x")).across());
  EXPECT_TRUE(Accesses(copyLoop("%k", "%x")).across());
}

TEST(GlobalOverlap, ArgumentsMayAliasAtAnyOffset) {
  const char *group = "asctile.alias_group = 0";
  EXPECT_TRUE(Accesses(copyLoop("%hop", "%y")).across());
  EXPECT_FALSE(Accesses(copyLoop("%c1", "%y"), "asctile.noalias").across());
  EXPECT_FALSE(Accesses(copyLoop("%hop", "%y"), group, group).across());
  EXPECT_TRUE(Accesses(copyLoop("%hop", "%y"), group, group).within());
  EXPECT_FALSE(Accesses(copyLoop("%hop", "%y"), group).within());
}

TEST(GlobalOverlap, OffsetsAndBasesAddUp) {
  EXPECT_FALSE(
      Accesses(twoStores("%j = arith.subi %k, %c64 : i32", "%x[%j]")).within());
  EXPECT_TRUE(
      Accesses(twoStores("%j = arith.subi %k, %c63 : i32", "%x[%j]")).within());
  EXPECT_TRUE(Accesses(twoStores("", "%x[%n]")).within());
  auto shifted = [](StringRef base, StringRef at) {
    return twoStores(
        ("%z = asctile.tensor %px(%n) offset(" + base + ") : !p, !v").str(),
        at);
  };
  EXPECT_FALSE(Accesses(shifted("%c64", "%z[%k]")).within());
  EXPECT_TRUE(Accesses(shifted("%c63", "%z[%k]")).within());
  EXPECT_FALSE(Accesses(shifted("%n", "%z[%id]")).within());
}

TEST(GlobalOverlap, OtherShapesOfOnePointerCompareByAddress) {
  EXPECT_TRUE(Accesses(R"(
    %other = asctile.tensor %px(%k, %n) : !p, !m
    asctile.store %s, %m[%c0, %c0] : !s, !m
    asctile.store %s, %other[%c0, %c64] : !s, !m)")
                  .within());
}

TEST(GlobalOverlap, ColumnsOfAFusedArrayAreDisjoint) {
  auto columns = [](StringRef base) {
    return ("%q = asctile.tensor %px(%n, %c64) strides(%c128) : !p, !m\n"
            "%r = asctile.tensor %px(%n, %c64) offset(" +
            base +
            ") strides(%c128) : !p, !m\n"
            "asctile.store %s, %q[%k, %id] : !s, !m\n"
            "asctile.store %s, %r[%id, %k] : !s, !m")
        .str();
  };
  EXPECT_FALSE(Accesses(columns("%c64")).within());
  EXPECT_TRUE(Accesses(columns("%c63")).within());
  EXPECT_TRUE(Accesses(columns("%c128")).within());
}

TEST(GlobalOverlap, TilesNumberedByDivisionAreDisjoint) {
  auto tiles = [](StringRef width, StringRef divisor) {
    return ("scf.for %i = %id to %n step %blocks : i32 {\n"
            "  %q = arith.divsi %i, %k : i32\n"
            "  %r = arith.remsi %i, " +
            divisor +
            " : i32\n"
            "  %row = arith.muli %q, %c64 : i32\n"
            "  %column = arith.muli %r, " +
            width +
            " : i32\n"
            "  asctile.store %s, %m[%row, %column] : !s, !m\n}")
        .str();
  };
  EXPECT_FALSE(Accesses(tiles("%c64", "%k")).across());
  EXPECT_TRUE(Accesses(tiles("%c63", "%k")).across());
  EXPECT_TRUE(Accesses(tiles("%c64", "%n")).across());
}

TEST(GlobalOverlap, ThreeCoordinatesFromOneNumberAreDisjoint) {
  EXPECT_FALSE(Accesses(R"(
    %cube = asctile.tensor %px(%n, %n, %n) : !p, !b
    %both = arith.muli %n, %k : i32
    scf.for %i = %id to %n step %blocks : i32 {
      %batch = arith.divsi %i, %both : i32
      %rest = arith.remsi %i, %both : i32
      %head = arith.divsi %rest, %k : i32
      %part = arith.remsi %i, %k : i32
      %column = arith.muli %part, %c64 : i32
      asctile.store %t, %cube[%batch, %head, %column] : !t, !b
    })")
                   .across());
}

TEST(GlobalOverlap, AHashIsNoPolynomial) {
  // Without wrapping, the first offset would be at least 64.
  auto slots = [](StringRef factor) {
    return ("%factor = arith.constant " + factor + R"( : i32
      %hash = arith.muli %id, %factor : i32
      %slot = arith.remsi %hash, %c63 : i32
      %at = arith.addi %slot, %c64 : i32
      asctile.store %t, %x[%at] : !t, !v
      asctile.store %t, %x[%c0] : !t, !v)")
        .str();
  };
  EXPECT_FALSE(Accesses(slots("5")).within());
  EXPECT_TRUE(Accesses(slots("1640531527")).within());
}

TEST(GlobalOverlap, AnInnerLoopMayBeInAnyIteration) {
  auto nest = [](StringRef end) {
    return ("scf.for %i = %c0 to %n step %c128 : i32 {\n"
            "  scf.for %j = %c0 to " +
            end +
            " step %c64 : i32 {\n"
            "    %o = arith.addi %i, %j : i32\n"
            "    asctile.store %t, %x[%o] : !t, !v\n}}")
        .str();
  };
  EXPECT_FALSE(Accesses(nest("%c128")).across());
  EXPECT_TRUE(Accesses(nest("%k")).across());
}

TEST(GlobalOverlap, ACarriedOffsetAdvances) {
  auto carried = [](StringRef increment) {
    return ("%end = scf.for %i = %c0 to %n step %c1 iter_args(%o = %k) -> i32 "
            ": i32 {\n"
            "  asctile.store %t, %x[%o] : !t, !v\n"
            "  %next = arith.addi %o, " +
            increment +
            " : i32\n"
            "  scf.yield %next : i32\n}")
        .str();
  };
  EXPECT_FALSE(Accesses(carried("%c64")).across());
  EXPECT_TRUE(Accesses(carried("%c63")).across());
  EXPECT_TRUE(Accesses(carried("%i")).across());
}

TEST(GlobalOverlap, AScatterSpansItsDimension) {
  EXPECT_TRUE(Accesses(R"(
    %rows = asctile.arange %k : tensor<64xi32, #asctile.local<UB>>
    asctile.scatter %m[%c0], %rows, %s, 0 : !m, tensor<64xi32, #asctile.local<UB>>, !s
    asctile.store %s, %m[%c128, %c0] : !s, !m)")
                  .within());
}

} // namespace
