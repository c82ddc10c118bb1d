// The matrix product behind Mmad.

#pragma once

#include <cstdint>

namespace tilewright::sim {

/// C (m x n) += A (m x k) times the transpose of B (n x k). All are row-major;
/// the rows of A and B are `pitch` elements apart, and those of C `cPitch`.
struct Product {
  float *c;
  const float *a, *b;
  int64_t m, n, k, pitch, cPitch;
};

void multiplyPortably(const Product &product);
void multiplyWithAvx2(const Product &product);

} // namespace tilewright::sim
