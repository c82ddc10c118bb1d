// Facts of the vendor's documents about vector and copy instructions. Each case
// checks its own results.

CASE(count_form_rounds_down, Vector, 1) {
  Duplicate(ub(0), -1.0f, 16);
  drain();
  DataCopy(ub(0), x, 15);
  EXPECT_EACH(ub(0), 16, i < 8 ? i : -1);
}

CASE(padded_rows_and_their_gaps, Vector, 1) {
  Duplicate(ub(0), -1.0f, 32);
  drain();
  // The source's gap counts bytes, and the destination's blocks.
  DataCopyPad(ub(0), x, {2, 12, 8, 1, 0}, {true, 2, 1, 9});
  const float expected[] = {9, 9, 0, 1, 2, 9, 9, 9, -1, -1, -1, -1, -1, -1, -1, -1, 9, 9, 5, 6, 7, 9, 9, 9};
  EXPECT_EACH(ub(0), 24, expected[i]);
}

CASE(only_the_950_fills_with_the_pad_value, Vector, 1) {
  DataCopyPad(ub(0), x[4], {1, 8, 0, 0, 0}, {true, 0, 0, 9});
  EXPECT_EACH(ub(0), 8, i < 2 ? 4 + i : k950 ? 9 : 4);
}

CASE(strides_and_bit_masks, Vector, 1) {
  const auto a = counting(0), b = counting(1), sum = ub(2);
  Duplicate(sum, -1.0f, 256);
  uint64_t evenLanes[] = {0x5555555555555555, 0};
  // Every other block of `a`, and one block of `b` for each repeat.
  Add(sum, a, b, evenLanes, 2, {1, 2, 0, 8, 16, 1});
  EXPECT_EACH(sum, 128, i % 2 ? -1 : (i / 8 * 16 + i % 8) + (i / 64 * 8 + i % 8));
}

CASE(repeats_accumulate, Vector, 1) {
  const auto rows = counting(0), sum = ub(1);
  Duplicate(sum, 0.0f, 64);
  Add(sum, rows, sum, 64, 4, {1, 1, 1, 0, 8, 0});
  EXPECT_EACH(sum, 64, 4 * i + 384);
}

CASE(counter_mode, Vector, 1) {
  const auto values = counting(0);
  SetMaskCount();
  SetVectorMask<float, MaskMode::COUNTER>(70);
  Muls<float, false>(values, values, 2.0f, MASK_PLACEHOLDER, 1, {});
  SetMaskNorm();
  EXPECT_EACH(values, 256, i < 70 ? 2 * i : i);
}

CASE(rounding_modes, Vector, 1) {
  const float inputs[] = {0.5f, 1.5f, -2.5f, 3e9f};
  const int32_t expected[][4] = {{0, 2, -2, INT32_MAX},
                                 {0, 1, -3, INT32_MAX},
                                 {1, 2, -2, INT32_MAX},
                                 {1, 2, -3, INT32_MAX},
                                 {0, 1, -2, INT32_MAX}};
  for (int i = 0; i < 4; ++i)
    ub(0).SetValue(i, inputs[i]);
  for (int mode = 0; mode < 5; ++mode) {
    Cast(ub<int32_t>(1), ub(0), RoundMode(int(RoundMode::CAST_RINT) + mode), 4);
    EXPECT_EACH(ub<int32_t>(1), 4, expected[mode][i]);
  }
  ub(0).SetValue(0, 2048.5f);
  ub(0).SetValue(1, 1e6f);
  Cast(ub<half>(1), ub(0), RoundMode::CAST_ODD, 2);
  EXPECT_EACH(ub<half>(1), 2, i ? 65504 : 2050);
}

CASE(scalar_halves_round_like_vector_ones, Vector, 1) {
  for (uint32_t bits = 0x32000000; bits < 0x48000000; bits += 256 * 0x3000) {
    for (int i = 0; i < 256; ++i)
      ub<uint32_t>(0).SetValue(i, bits + i * 0x3000);
    Cast(ub<half>(1), ub(0), RoundMode::CAST_RINT, 256);
    EXPECT_EACH(ub<half>(1), 256, half(ub(0).GetValue(i)));
    Cast(ub<bfloat16_t>(1), ub(0), RoundMode::CAST_RINT, 256);
    EXPECT_EACH(ub<bfloat16_t>(1), 256, bfloat16_t(ub(0).GetValue(i)));
  }
}

CASE(select_mode_0_reuses_its_bits, Vector, 1) {
  const auto a = counting(0), b = counting(1, 256, 1000);
  Compares(ub<uint8_t>(2), a, 3.0f, CMPMODE::LT, 128);
  Select(ub(3), ub<uint8_t>(2), a, b, SELMODE::VSEL_CMPMASK_SPR, 128);
  EXPECT_EACH(ub(3), 128, i % 64 < 3 ? i : i + 1000);
  Select(ub(3), ub<uint8_t>(2), a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 128);
  EXPECT_EACH(ub(3), 128, i < 3 ? i : i + 1000);
}

CASE(reductions, Vector, 1) {
  const auto values = counting(0);
  WholeReduceMax(ub(1), values, 10, 2, 1, 1, 8);
  assert(ub(1).GetValue(2) == 73 && ub<uint32_t>(1).GetValue(3) == 9);
  BlockReduceSum(ub(1), values, 1, 64, 1, 1, 8);
  EXPECT_EACH(ub(1), 8, 64 * i + 28);
  ReducePairElem<ReduceType::SUM>(ub(1), values, 64, 1, 1, 1, 8);
  EXPECT_EACH(ub(1), 32, 4 * i + 1);
  values.SetValue(130, -1);
  ReduceMin(ub(1), values, ub(2), 200, true);
  assert(ub(1).GetValue(0) == -1 && ub<uint32_t>(1).GetValue(1) == 130);
}

CASE(permutations, Vector, 1) {
  const auto halves = counting<half>(0);
  Transpose(ub<half>(1), halves);
  EXPECT_EACH(ub<half>(1), 256, i % 16 * 16 + i / 16);
  const auto floats = counting(2);
  Brcb(ub(3), floats, 2, {1, 8});
  EXPECT_EACH(ub(3), 128, i / 8);
  LocalTensor<float> to[16], from[16];
  for (int i = 0; i < 16; ++i) {
    to[i] = ub(3)[8 * i];
    from[i] = floats[8 * i];
  }
  TransDataTo5HD(to, from, {});
  EXPECT_EACH(ub(3), 128, i % 16 * 8 + i / 16);
  uint64_t kept;
  GatherMask(ub(3), floats, 2, false, 0, {1, 2, 8, 0}, kept);
  assert(kept == 64);
  EXPECT_EACH(ub(3), 64, 2 * i + 1);
}

CASE(queues_double_buffer, Vector, 4) {
  TPipe pipe;
  TQue<TPosition::VECIN, 1> in;
  TQue<TPosition::VECOUT, 1> out;
  pipe.InitBuffer(in, 2, 256);
  pipe.InitBuffer(out, 2, 256);
  const int64_t first = 320 * GetBlockIdx();
  for (int64_t offset = first; offset < first + 320; offset += 64) {
    auto loaded = in.AllocTensor<float>();
    DataCopy(loaded, x[offset], 64);
    in.EnQue(loaded);
    auto result = out.AllocTensor<float>();
    Muls(result, in.DeQue<float>(), 3.0f, 64);
    in.FreeTensor(loaded);
    out.EnQue(result);
    DataCopy(y[offset], out.DeQue<float>(), 64);
    out.FreeTensor(result);
  }
  EXPECT_EACH(y[first], 320, 3 * (first + i));
}

// The order of these additions shows in the last bits of y[0].
CASE(sum_over_many_blocks, Vector, 16000) {
  Duplicate(ub(0), 1.0f / (1 + GetBlockIdx()), 8);
  drain();
  SetAtomicAdd<float>();
  DataCopy(y, ub(0), 8);
  DisableDmaAtomic();
}

CASE(printing, Vector, 3) {
  AscendC::printf("block %d: %5.1f %s %u%%\n", GetBlockIdx(), half(1.5), "text", uint8_t(200));
  const uint32_t shape[] = {2, 2};
  counting(0, 3);
  if (GetBlockIdx() == 1)
    DumpTensor(ub(0), 7, 4, ShapeInfo(2, shape));
}

CASE(operators_cover_the_tensor, Vector, 1) {
  const auto a = counting(0), b = counting(1, 256, 5);
  auto product = ub(2);
  auto bits = ub<uint8_t>(3, 32);
  product = a * b;
  bits = product < b;
  EXPECT_EACH(product, 256, i * (i + 5));
  EXPECT_EACH(bits, 32, i == 0);
}

CASE(sorting_is_stable_and_descends, Vector, 1) {
  const auto scores = ub(0), sorted = ub(2), merged = ub(3);
  for (int i = 0; i < 64; ++i)
    scores.SetValue(i, i / 2);
  Sort32(sorted, scores, counting<uint32_t>(1), 2);
  const uint16_t lengths[] = {32, 32, 0, 0};
  MrgSort(merged, {sorted, sorted[64], sorted, sorted}, {lengths, false, 3, 1});
  for (int i = 0; i < 64; ++i)
    assert(merged.GetValue(2 * i) == 31 - i / 2 && ub<uint32_t>(3).GetValue(2 * i + 1) == uint32_t((63 - i) ^ 1));
}

// The register holds one repeat, and its neighbours stay as they were.
CASE(compare_to_the_register_in_counter_mode, Vector, 1) {
  const auto a = counting(0, 2048), b = ub(8, 2048);
  Duplicate(b, 9.0f, 2048);
  ReduceSum(ub(16), b, ub(17), 2);
  SetMaskCount();
  Compare(a, b, CMPMODE::GE, 2048, {});
  SetMaskNorm();
  GetCmpMask(ub<uint64_t>(16));
  assert(ub<uint64_t>(16).GetValue(0) == ~uint64_t(0) << 9 && GetAccVal<float>() == 18);
}

CASE(elements_of_the_kernels_own_type, Vector, 1) {
  struct Pair {
    int16_t low, high;
  };
  InitOutput(y.ReinterpretCast<Pair>(), 16, Pair{0, 0x4040});
  drain();
  EXPECT_EACH(y, 32, i < 16 ? 3 : 0);
  if (!k950)
    return;
  Duplicate(ub<Pair>(0), Pair{0, 0x4040}, 100);
  Copy(ub<Pair>(1), ub<Pair>(0), 100);
  EXPECT_EACH(ub(1), 100, 3);
}

CASE(rows_from_fractals, Vector, 1) {
  DataCopy(y, counting(0), Nz2NdParamsFull{1, 3, 32, 1, 4, 40, 1});
  drain();
  EXPECT_EACH(y, 120, i % 40 < 32 ? i / 40 * 16 + i % 40 / 16 * 64 + i % 40 % 16 : 0);
}
