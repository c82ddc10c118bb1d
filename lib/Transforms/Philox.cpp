// Philox 4x32, from Salmon et al., "Parallel random numbers: as easy as 1, 2,
// 3". Words that are scalars stay so for as long as they can.

#include "Dialect/AscTile/OrderOps.h"
#include "Transforms/Formulas.h"

#include <numeric>

using namespace mlir;

namespace tilewright::formula {
namespace {

constexpr uint32_t kMultipliers[] = {0xD2511F53, 0xCD9E8D57};
constexpr uint32_t kKeySteps[] = {0x9E3779B9, 0xBB67AE85};

/// The upper and the lower word of a product without sign.
std::pair<Expr, Expr> multiply(Expr x, uint32_t factor) {
  Type word = x.element();
  if (!asctile::isTile(x.value)) {
    Expr product = x.as<arith::ExtUIOp>(x.b->getI64Type()) * factor;
    return {(product >> 32).to(word), product.to(word)};
  }
  // With x = (h + 2^15) * 2^16 + l and factor = 2^32 + a * 2^16 + b, only the
  // carry out of the cross terms is in doubt. Less the lower word's upper half,
  // they are within |b| of a multiple of 2^16, so l * b is not needed.
  int64_t b = int16_t(factor), a = int16_t((factor - b) >> 16);
  auto upperHalf = [](Expr v) { return (v + INT32_MIN) >> 16; };
  Expr low = x * int32_t(factor), h = upperHalf(x);
  // This keeps their sum inside an i32.
  int64_t lift = -(a + b) / 2;
  Expr cross = h * int32_t(b - (a << 16)) + x * a - upperHalf(low) +
               int32_t((lift << 16) - (a << 31) + (b << 15) + b / 2);
  return {h * a + x + (cross >> 16) + ((a << 15) - lift), low};
}

/// On tiles, this is one instruction fewer than `^`.
Expr exclusiveOr(Expr x, Expr y) {
  x = x.like(y);
  return asctile::isTile(x.value) ? (x | y) - (x & y) : x ^ y;
}

} // namespace

Formula philoxFormulaOf(Operation *op) {
  auto philox = dyn_cast<asctile::PhiloxOp>(op);
  if (!philox)
    return nullptr;
  return [word = philox.getWord(), rounds = philox.getRounds()](Operands v) {
    SmallVector<Expr, 4> counter(v.take_front(4));
    for (uint32_t round = 0; round < rounds; ++round) {
      SmallVector<Expr, 4> next;
      for (int half : {0, 1}) {
        auto [high, low] =
            multiply(counter[2 - 2 * half], kMultipliers[1 - half]);
        Expr key = v[4 + half] + int32_t(round * kKeySteps[half]);
        next.append(
            {exclusiveOr(high, exclusiveOr(counter[1 + 2 * half], key)), low});
      }
      counter = next;
    }
    return std::accumulate(v.begin(), v.end(), counter[word],
                           std::mem_fn(&Expr::like));
  };
}

} // namespace tilewright::formula
