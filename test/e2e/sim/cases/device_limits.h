// Where the vendor's pages and headers differ from IEEE arithmetic, or take less
// than one would think.

CASE(not_equal_with_nan, Vector, 1) {
  Duplicate(ub(0), __builtin_nanf(""), 64);
  CompareScalar(ub<uint8_t>(1), ub(0), 1.0f, CMPMODE::NE, 64);
  EXPECT_EACH(ub<uint8_t>(1), 8, k950 ? 255 : 0);
}

CASE(rounding_of_minus_zero, Vector, 1) {
  Duplicate(ub(0), -0.0f, 64);
  Cast(ub(1), ub(0), RoundMode::CAST_FLOOR, 64);
  Floor(ub(1)[64], ub(0), ub<uint8_t>(2), 64);
  EXPECT_EACH(ub<uint32_t>(1), 128, k950 ? 0x80000000 : 0);
}

CASE(leaky_relu_scales_minus_zero, Vector, 1) {
  Duplicate(ub(0), -0.0f, 64);
  LeakyRelu(ub(1), ub(0), -2.0f, 64);
  EXPECT_EACH(ub<uint32_t>(1), 64, 0);
}

CASE(angle_past_the_library, Vector, 1) {
  Duplicate(ub(0), faulty ? 1e5f : 65504.0f, 64);
  // error: invalid argument: Sin: element 0 is 100000, but it takes only -65504
  Sin(ub(1), ub(0), ub<uint8_t>(2, 1024), 64);
}

CASE(arcsine_past_one, Vector, 1) {
  Duplicate(ub(0), faulty ? -1.5f : -1.0f, 64);
  // error: invalid argument: Asin: element 0 is -1.5, but it takes only -1 to 1
  Asin(ub(1), ub(0), ub<uint8_t>(2, 1024), 64);
}

CASE(strict_ramp_over_a_live_operand, Vector, 1) {
  Duplicate(ub(0), 1.0f, 64);
  PipeBarrier<PIPE_V>();
  if (!faulty)
    order<HardEvent::V_S>();
  // error: race: CreateVecIndex on S writes
  CreateVecIndex(ub(0), 0.0f, 64);
}
