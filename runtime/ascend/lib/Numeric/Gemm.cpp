// The matrix product behind Mmad. It is compiled once for each instruction set,
// each time with its own name for the function and for Eigen's namespace.

#include "Numeric/Gemm.h"

#include <Eigen/Core>

namespace tilewright::sim {

void TILEWRIGHT_MULTIPLY(const Product &product) {
  using Matrix =
      Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Pitch = Eigen::OuterStride<>;
  const Eigen::Map<const Matrix, 0, Pitch> a(product.a, product.m, product.k,
                                             Pitch(product.pitch));
  const Eigen::Map<const Matrix, 0, Pitch> b(product.b, product.n, product.k,
                                             Pitch(product.pitch));
  Eigen::Map<Matrix, 0, Pitch> c(product.c, product.m, product.n,
                                 Pitch(product.cPitch));
  c.noalias() += a * b.transpose();
}

} // namespace tilewright::sim
