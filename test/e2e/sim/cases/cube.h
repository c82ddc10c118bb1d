// Facts and faults of the cube core.

/// Multiplies the M x K matrix of `x` by the transpose of its N x K one. Those
/// hold small numbers modulo 7, so every sum is exact.
template <int M, int N, int K>
struct Matmul {
  static constexpr int kRows = (M + 15) / 16, kColumns = (N + 15) / 16, kSteps = (K + 7) / 8;
  LocalTensor<float> a1{TPosition::A1, 0, 4096}, b1{TPosition::B1, 16384, 4096};
  LocalTensor<float> a2{TPosition::A2, 0, 4096}, b2{TPosition::B2, 0, 4096}, c{TPosition::CO1, 0, 4096};

  Matmul(GlobalTensor<float> x, bool asZZ) {
    for (int i = 0; i < 4096; ++i)
      x.SetValue(i, i % 7);
    DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(x);
    drain();
    DataCopy(a1, x, Nd2NzParams{1, M, K, 0, K, 16 * kRows, 1, 0});
    DataCopy(b1, x[2048], Nd2NzParams{1, N, K, 0, K, 16 * kColumns, 1, 0});
    order<HardEvent::MTE2_MTE1>();
    for (int row = 0; row < kRows; ++row)
      LoadData(a2[128 * row * (asZZ ? kSteps : 1)], a1[128 * row],
               LoadData2DParams{0, kSteps, kRows, 0, asZZ ? 0 : kRows - 1, false, 0});
    LoadData(b2, b1, LoadData2DParams{0, kSteps * kColumns, 1, 0, 0, false, 0});
    order<HardEvent::MTE1_M>();
  }

  static float expected(int row, int column) {
    float sum = 0;
    for (int k = 0; k < K; ++k)
      sum += (row * K + k) % 7 * ((2048 + column * K + k) % 7);
    return sum;
  }
};

CASE(left_matrix_in_the_other_layout, Cube, 1) {
  Matmul<30, 20, 21> matmul(x, k950 == faulty);
  // error: wrong layout: Mmad reads the left matrix as (ZZ|NZ)
  Mmad(matmul.c, matmul.a2, matmul.b2, {30, 20, 21, 0, false, true});
  order<HardEvent::M_FIX>();
  Fixpipe(y, matmul.c, FixpipeParamsV220{20, 30, 32, 20, false});
  drain();
  EXPECT_EACH(y, 600, matmul.expected(i / 20, i % 20));
}

CASE(padded_rows_of_a_product, Cube, 1) {
  Matmul<30, 16, 8> matmul(x, !k950);
  // note: leaves that padding undefined
  Mmad(matmul.c, matmul.a2, matmul.b2, {30, 16, 8, 0, false, true});
  order<HardEvent::M_FIX>();
  // error: uninitialised data
  Fixpipe(y, matmul.c, FixpipeParamsV220{16, faulty ? 31 : 30, 32, 16, false});
}

CASE(unit_flags_order_the_fixpipe, Cube, 1) {
  Matmul<16, 16, 8> matmul(x, true);
  // note: M_FIX
  Mmad(matmul.c, matmul.a2, matmul.b2, {16, 16, 8, 3, false, true});
  FixpipeParamsV220 params{16, 16, 16, 16, false};
  params.unitFlag = faulty ? 0 : 3;
  // error: race: Fixpipe on FIX reads
  Fixpipe(y, matmul.c, params);
}

CASE(quantisation_is_never_inferred, Cube, 1) {
  Matmul<16, 16, 8> matmul(x, true);
  Mmad(matmul.c, matmul.a2, matmul.b2, {16, 16, 8, 0, false, true});
  order<HardEvent::M_FIX>();
  // A scale of 0.5 with low bits that are cut off, an offset of -3, and a sign.
  const uint64_t scale = 0x3f001fff | uint64_t(-3 & 0x1ff) << 37 | uint64_t(1) << 46;
  const auto bytes = y.ReinterpretCast<int8_t>();
  // error: invalid argument: .* does not convert float to int8_t
  Fixpipe(bytes, matmul.c, FixpipeParamsV220{16, 16, 16, 16, false, faulty ? NoQuant : QF322B8_PRE, scale});
  drain();
  EXPECT_EACH(bytes, 256, __builtin_rintf(matmul.expected(i / 16, i % 16) / 2) - 3);
}

// With one row, Mmad reads the left matrix as a flat vector, not as fractals.
CASE(single_row_is_a_flat_vector, Cube, 1) {
  Matmul<1, 16, 24> matmul(x, true);
  drain();
  DataCopy(matmul.a1, x, 128);
  order<HardEvent::MTE2_MTE1>();
  LoadData(matmul.a2, matmul.a1, LoadData2DParams{0, 1, 1, 0, 0, false, 0});
  order<HardEvent::MTE1_M>();
  Mmad(matmul.c, matmul.a2, matmul.b2, {1, 16, 24, 0, false, true});
  order<HardEvent::M_FIX>();
  Fixpipe(y, matmul.c, FixpipeParamsV220{16, 1, 16, 16, false});
  drain();
  EXPECT_EACH(y, 16, matmul.expected(0, i));
}

CASE(last_matrix_runs_past_its_array, Cube, 1) {
  const LocalTensor<float> rows(TPosition::A1, 0, 256);
  // error: out of bounds: DataCopy reads
  DataCopy(rows, x[kElements - (faulty ? 120 : 136)], Nd2NzParams{2, 16, 8, 128, 8, 16, 1, 128});
}

// The same field counts fractals on the 910B, and their rows on the 950.
CASE(stride_between_results_depends_on_the_chip, Cube, 1) {
  Matmul<16, 32, 8> matmul(x, true);
  Mmad(matmul.c, matmul.a2, matmul.b2, {16, 32, 8, 0, false, true});
  order<HardEvent::M_FIX>();
  Fixpipe(y, matmul.c, FixpipeParamsV220{16, 16, 16, 16, false, NoQuant, 0, 2, k950 ? 16 : 1, 256});
  drain();
  EXPECT_EACH(y, 512, matmul.expected(i / 16 % 16, i / 256 * 16 + i % 16));
}

CASE(result_overwrites_its_own_scales, Cube, 1) {
  Matmul<16, 16, 8> matmul(x, true);
  Mmad(matmul.c, matmul.a2, matmul.b2, {16, 16, 8, 0, false, true});
  const auto words = y.ReinterpretCast<uint64_t>();
  for (int i = 0; i < 16; ++i)
    words.SetValue(i, 0x3f800000 | uint64_t(1) << 46);
  DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(y);
  drain();
  const LocalTensor<uint64_t> scales(TPosition::C1, 0, 64);
  DataCopy(scales, words, 16);
  drain();
  const auto bytes = scales.ReinterpretCast<int8_t>();
  const FixpipeParamsV220 params{16, 16, 16, 16, false, VQF322B8_PRE};
  Fixpipe<int8_t, float, CFG_NZ>(bytes, matmul.c, scales, params);
  if (k950)
    return;
  drain();
  DataCopy(y.ReinterpretCast<int8_t>(), bytes, 256);
  drain();
  EXPECT_EACH(y.ReinterpretCast<int8_t>(), 256, matmul.expected(i / 16, i % 16));
}
