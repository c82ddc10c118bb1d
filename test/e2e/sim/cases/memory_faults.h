// Faults of addresses, arguments, buffers and undefined data, each with its
// mended twin.

CASE(read_past_an_array, Vector, 1) {
  // error: out of bounds: DataCopy reads .* of `x`, which has 262144 bytes
  DataCopy(ub(0), x[kElements - (faulty ? 128 : 256)], 256);
}

CASE(write_before_an_array, Vector, 1) {
  const auto values = counting(0);
  // error: out of bounds: DataCopy writes bytes -32 to
  DataCopy(y[faulty ? -8 : 0], values, 256);
}

CASE(write_past_a_tensor, Vector, 1) {
  // error: out of bounds: .* a tensor of 1024 bytes in UB
  Duplicate(ub(0), 0.0f, faulty ? 257 : 256);
}

CASE(tensor_past_its_memory, Cube, 1) {
  // error: out of bounds: .* 65536 bytes of L0A
  LocalTensor<half> tensor(TPosition::A2, 512, faulty ? 32768 : 32512);
}

CASE(gather_past_its_source, Vector, 1) {
  const auto source = counting(0);
  Duplicate(ub<uint32_t>(1), faulty ? 1024u : 1020u, 8);
  // error: out of bounds: Gather has an offset that reaches byte 1027
  Gather(ub(2), source, ub<uint32_t>(1), 0, 8);
}

CASE(gather_before_the_start_of_ub, Vector, 1) {
  Duplicate(ub<uint32_t>(1), 0u, 8);
  // error: out of bounds: Gather: the source starts at byte -32 of UB
  Gather(ub(2), ub(0)[faulty ? -8 : 0], ub<uint32_t>(1), 0, 8);
}

CASE(gather_past_the_usable_ub, Vector, 1) {
  Duplicate(ub<uint32_t>(1), faulty ? 1024u : 1020u, 8);
  // error: out of bounds: Gather has an offset that reaches byte 1027
  Gather(ub(2), k950 ? ub(247, 512) : ub(191), ub<uint32_t>(1), 0, 8);
}

CASE(reserved_ub, Vector, 1) {
  const auto values = counting(0);
  Duplicate(ub<uint16_t>(1), 0, 16);
  Select(values, ub<uint8_t>(1), values, 1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 256);
  // error: out of bounds: .* reserved
  Duplicate(ub((k950 ? 247 : 183) + faulty), 0.0f, 256);
}

CASE(misaligned_operand, Vector, 1) {
  // error: misaligned: .* starts at byte 16 of UB
  Duplicate(ub(0)[faulty ? 4 : 8], 0.0f, 8);
}

CASE(operand_in_the_wrong_memory, Vector, 1) {
  const LocalTensor<float> tensor(faulty ? TPosition::A1 : TPosition::VECIN, 0, 8);
  // error: invalid argument: .* must be in UB, but is in L1
  Duplicate(tensor, 0.0f, 8);
}

CASE(type_that_the_chip_lacks, Vector, 1) {
  if (faulty)
    // error: invalid argument: Exp does not take bfloat16_t
    Exp(ub<bfloat16_t>(0), ub<bfloat16_t>(0), 16);
}

CASE(fill_of_half_bytes, Vector, 1) {
  if (faulty)
    // error: invalid argument: Duplicate does not take int4b_t
    Duplicate(ub<int4b_t>(0), int4b_t{}, 64);
}

CASE(select_from_another_type, Vector, 1) {
  if (faulty)
    // error: invalid argument: Select: the sources must have the destination's type
    Select(ub(0), ub<uint8_t>(1), ub<half>(2), ub<half>(3), SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);
}

CASE(compare_with_another_type, Vector, 1) {
  if (faulty)
    // error: invalid argument: Compares: the sources must have one type
    Compares(ub<uint8_t>(0), ub(1), ub<half>(2), CMPMODE::LT, 64);
}

CASE(fill_from_another_type, Vector, 1) {
  if (faulty)
    // error: invalid argument: Duplicate cannot make float from half
    Duplicate(ub(0), ub<half>(1), 64);
}

CASE(statistics_of_another_type, Vector, 1) {
  if (faulty)
    // error: invalid argument: SoftMax does not take int8_t
    SoftMax(ub(0), ub<int8_t>(1), ub<int8_t>(2), ub(0), ub<uint8_t>(3, 8192), {}, {1, 8, 1, 8});
}

CASE(rounding_that_the_chip_lacks, Vector, 1) {
  const auto mode = faulty ? RoundMode::CAST_NONE : RoundMode::CAST_RINT;
  // error: invalid argument: Cast from float to int32_t does not take CAST_NONE
  Cast(ub<int32_t>(1), ub(0), mode, 8);
}

CASE(stride_beyond_its_field, Vector, 1) {
  // error: invalid argument: .* repeat stride is 256, but .* 0 to 255
  Duplicate(ub(0, 4096), 0.0f, 64, 2, 1, faulty ? 256 : 255);
}

CASE(pattern_stride_beyond_its_field, Vector, 1) {
  uint64_t kept;
  // error: invalid argument: GatherMask: src1RepeatStride is 256
  GatherMask(ub(1), ub(0), 1, false, 0, {1, 1, 8, faulty ? 256 : 255}, kept);
}

CASE(operands_overlap_in_part, Vector, 1) {
  // error: invalid argument: .* coincide or be disjoint
  Abs(ub(0)[faulty ? 8 : 0], ub(0), 128);
}

CASE(temporary_too_small, Vector, 1) {
  // error: out of bounds: Erf needs a temporary of 768 bytes
  Erf(ub(1), ub(0), ub<uint8_t>(2, faulty ? 736 : 768), 256);
}

CASE(temporary_is_overwritten, Vector, 1) {
  const auto kept = counting(2);
  // note: overwrites that temporary
  Tanh(ub(1), counting(0), ub<uint8_t>(faulty ? 2 : 3), 256);
  drain();
  // error: uninitialised data: .* leftovers
  DataCopy(y, kept, 256);
}

CASE(unwritten_data_reaches_the_output, Vector, 1) {
  Duplicate(ub(0), 1.0f, faulty ? 255 : 256);
  // note: Muls is the first to compute with it
  Muls(ub(1), ub(0), 0.0f, 256);
  drain();
  // error: uninitialised data: DataCopy stores to byte 1020 of `y`
  DataCopy(y, ub(1), 256);
}

CASE(padding_reaches_a_sum, Vector, 1) {
  // note: leaves that padding undefined
  DataCopyPad(ub(0), x, {1, 20, 0, 0, 0}, {faulty ? false : true, 0, 3, 0});
  drain();
  WholeReduceSum(ub(1), ub(0), 8, 1, 1, 1, 8);
  drain();
  // error: uninitialised data: .* padding
  DataCopyPad(y, ub(1), {1, 4, 0, 0, 0});
}

// Lanes 5 to 7 are undefined, and share a byte of the mask with the others.
CASE(undefined_bit_of_a_mask, Vector, 1) {
  Duplicate(ub(0), 1.0f, 5);
  Compares(ub<uint8_t>(1), ub(0), 0.0f, CMPMODE::GT, 64);
  Select(ub(2), ub<uint8_t>(1), counting(3), 7.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
  drain();
  // error: uninitialised data: .* byte 20
  DataCopyPad(y, ub(2), {1, faulty ? 24 : 20, 0, 0, 0});
}

CASE(undefined_lane_is_selected, Vector, 1) {
  Duplicate(ub<uint16_t>(1), faulty ? 0xfffe : 0xffff, 16);
  Select(ub(2), ub<uint8_t>(1), counting(0), ub(3), SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);
  drain();
  // error: uninitialised data
  DataCopy(y, ub(2), 64);
}

CASE(undefined_scalar, Vector, 1) {
  Duplicate(ub(0), 1.0f, 8);
  // error: uninitialised data: SetValue
  y.SetValue(0, 2 * ub(0).GetValue(faulty ? 8 : 7));
}

CASE(nan_after_an_undefined_scalar, Vector, 1) {
  ub(0).GetValue(0);
  y.ReinterpretCast<double>().SetValue(0, __builtin_nan(""));
}

struct OneQueue {
  TPipe pipe;
  TQue<TPosition::VECIN, 1> queue;
  OneQueue() { pipe.InitBuffer(queue, 1, 1024); }
};

CASE(use_after_free, Vector, 1) {
  OneQueue state;
  auto tensor = state.queue.AllocTensor<float>();
  if (faulty)
    // note: FreeTensor
    state.queue.FreeTensor(tensor);
  // error: buffer misuse: .* after it was freed
  DataCopy(tensor, x, 8);
  state.queue.FreeTensor(tensor);
}

CASE(gather_after_free, Vector, 1) {
  OneQueue state;
  TBuf<> buffer;
  state.pipe.InitBuffer(buffer, 64);
  const auto offsets = buffer.Get<uint32_t>(), tensor = state.queue.AllocTensor<uint32_t>();
  Duplicate(offsets, 0u, 8);
  if (faulty)
    state.queue.FreeTensor(tensor);
  // error: buffer misuse: Gather uses the source after it was freed
  Gather(offsets[8], tensor, offsets, 0, 8);
  state.queue.FreeTensor(tensor);
}

CASE(double_free, Vector, 1) {
  OneQueue state;
  auto tensor = state.queue.AllocTensor<float>();
  for (int i = 0; i <= faulty; ++i)
    // error: buffer misuse: .* already freed
    state.queue.FreeTensor(tensor);
}

CASE(leaked_tensor, Vector, 1) {
  OneQueue state;
  // error: buffer misuse: .* never given back
  auto tensor = state.queue.AllocTensor<float>();
  if (!faulty)
    state.queue.FreeTensor(tensor);
}

CASE(empty_queue, Vector, 1) {
  OneQueue state;
  auto tensor = state.queue.AllocTensor<float>();
  if (!faulty)
    state.queue.EnQue(tensor);
  // error: buffer misuse: DeQue: the queue is empty
  state.queue.FreeTensor(state.queue.DeQue<float>());
}

CASE(tensor_of_another_queue, Vector, 1) {
  OneQueue state;
  TQue<TPosition::VECOUT, 1> other;
  state.pipe.InitBuffer(other, 1, 32);
  auto tensor = state.queue.AllocTensor<float>();
  // error: buffer misuse: .* does not come from this queue
  faulty ? other.FreeTensor(tensor) : state.queue.FreeTensor(tensor);
}

CASE(buffer_without_memory, Vector, 1) {
  TPipe pipe;
  TBuf<> buffer;
  if (!faulty)
    pipe.InitBuffer(buffer, 32);
  // error: buffer misuse: .* call InitBuffer first
  buffer.Get<float>();
}

CASE(static_tensor_beside_a_pipe, Vector, 1) {
  OneQueue state;
  if (faulty)
    // error: buffer misuse: .* static address
    LocalTensor<float> tensor(TPosition::VECCALC, 0, 8);
}

CASE(failed_assertion, Vector, 3) {
  // error: assertion failed: block 1 of 3
  assert(!faulty || GetBlockIdx() == 0, "block %d of %d\n", GetBlockIdx(), GetBlockNum());
}

CASE(call_that_is_not_implemented, Cube, 1) {
  // error: unsupported: .* SetLoadDataBoundary
  SetLoadDataBoundary(faulty ? 1024 : 0);
}

// Only TILEWRIGHT_CHECK_OVERWRITES reports these.

CASE(overwritten_load, Vector, 1) {
  for (int half = 0; half < 2; ++half) {
    // error: overwritten result: DataCopy overwrites bytes 0 to 1023 of UB
    DataCopy(ub(faulty ? 0 : half), x[256 * half], 256);
    drain();
  }
  DataCopy(y, ub(0), 256);
}

CASE(overwritten_in_two_steps, Vector, 1) {
  const auto values = counting(0);
  // note: Adds wrote it here
  Adds(ub(1), values, 1.0f, 256);
  Muls(ub(1), values, 2.0f, 128);
  // error: overwritten result: Muls overwrites bytes 1536 to 2047 of UB
  Muls(ub(1)[128], faulty ? values : ub(1)[128], 2.0f, 128);
}

CASE(overwritten_unless_it_is_a_fill_or_an_update, Vector, 1) {
  const auto values = counting(0);
  uint64_t even[] = {0x5555555555555555, 0}, odd[] = {~even[0], 0};
  Duplicate(ub(1), 0.0f, 256);
  Adds(ub(1), values, 1.0f, 256);
  Axpy(ub(1), values, 2.0f, 256);
  Adds(ub(2), values, 1.0f, even, 4, {});
  Adds(ub(2), values, 2.0f, odd, 4, {});
  ReduceSum(ub(3), values, ub(4), 256);
  // note: Adds wrote it here
  Adds(ub(4), values, 1.0f, 256);
  // error: overwritten result: Duplicate overwrites
  Duplicate(ub(4)[faulty ? 0 : 8], 0.0f, faulty ? 256 : 248);
}
