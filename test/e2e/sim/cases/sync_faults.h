// Faults of synchronisation, each with its mended twin. A comment before a line
// gives the error or the note that must be reported there.

CASE(compute_before_load_ends, Vector, 1) {
  // note: SetFlag<HardEvent::MTE2_V> after it
  DataCopy(ub(0), x, 256);
  if (!faulty)
    order<HardEvent::MTE2_V>();
  // error: race: Abs on V reads bytes 0 to 1023 of UB, .* DataCopy on MTE2
  Abs(ub(1), ub(0), 256);
}

CASE(load_over_live_operand, Vector, 1) {
  for (int i = 0; i < 2; ++i) {
    // error: race: DataCopy on MTE2 writes
    DataCopy(ub(0), x[256 * i], 256);
    order<HardEvent::MTE2_V>();
    // note: V_MTE2
    Abs(ub(1), ub(0), 256);
    PipeBarrier<PIPE_MTE2>();
    if (!faulty)
      order<HardEvent::V_MTE2>();
  }
}

CASE(two_loads_into_one_place, Vector, 1) {
  // note: PipeBarrier<PIPE_MTE2>
  DataCopy(ub(0), x, 256);
  if (!faulty)
    PipeBarrier<PIPE_MTE2>();
  // error: race
  DataCopy(ub(0)[248], x, 8);
}

CASE(strided_rows_that_interleave, Vector, 1) {
  // note: writes them
  DataCopy(ub(0), x, {4, 1, 0, 1});
  // error: race: DataCopy on MTE2 writes bytes 64 to 95
  DataCopy(ub(0)[faulty ? 16 : 8], x, {4, 1, 0, 1});
}

CASE(reload_of_a_store, Vector, 1) {
  const auto values = counting(0);
  // note: MTE3_MTE2
  DataCopy(y, values, 256);
  if (!faulty)
    order<HardEvent::MTE3_MTE2>();
  // error: race: .* bytes 512 to 1023 of `y`
  DataCopy(ub(1), y[128], 256);
}

CASE(race_after_a_long_history, Vector, 1) {
  const auto values = counting(0);
  for (int i = 0; i < 5000; ++i)
    // note: writes them
    DataCopy(y[8 * i], values, 8);
  // error: race: .* bytes 96 to 127 of `y`
  DataCopy(ub(1), y[faulty ? 24 : 40000], 8);
}

CASE(blocks_write_one_range, Vector, 4) {
  const auto values = counting(0);
  // error: race: DataCopy on MTE3 of block 1 writes .* which block 0 writes
  DataCopy(y[GetBlockIdx() * (faulty ? 248 : 256)], values, 256);
}

CASE(block_reads_its_neighbour, VectorsOnly, 4) {
  const auto values = counting(0, 8, GetBlockIdx());
  // note: block 0 writes them here; .* SyncAll
  DataCopy(y[8 * GetBlockIdx()], values, 8);
  drain();
  if (!faulty)
    SyncAll();
  // error: race: .* of block 3 reads bytes 0 to 31 of `y`, which block 0 writes
  DataCopy(ub(1), y[8 * ((GetBlockIdx() + 1) % 4)], 8);
  EXPECT_EACH(ub(1), faulty ? 0 : 8, i + (GetBlockIdx() + 1) % 4);
}

CASE(flag_on_the_wrong_pipe, VectorsOnly, 2) {
  const auto values = counting(0, 8);
  // note: block 0 writes
  DataCopy(y[8 * GetBlockIdx()], values, 8);
  faulty ? CrossCoreSetFlag<0, PIPE_V>(0) : CrossCoreSetFlag<0, PIPE_MTE3>(0);
  CrossCoreWaitFlag(0);
  // error: race
  DataCopy(ub(1), y[8 * (1 - GetBlockIdx())], 8);
}

CASE(sum_without_atomics, Vector, 3) {
  const auto values = counting(0);
  if (!faulty || GetBlockIdx() == 0)
    SetAtomicAdd<float>();
  // error: race: .* which block 0 atomically updates
  DataCopy(y, values, 256);
  DisableDmaAtomic();
}

CASE(cube_reads_before_vectors_write, Mixed, 2) {
  if ASCEND_IS_AIV {
    const auto values = counting(0);
    // error: race: .* MTE2 of the cube core
    DataCopy(y[256 * GetBlockIdx()], values, 256);
    if (!faulty)
      CrossCoreSetFlag<2, PIPE_MTE3>(3);
    return;
  }
  if (!faulty)
    CrossCoreWaitFlag<2, PIPE_MTE2>(3);
  // note: CrossCoreSetFlag
  DataCopy(LocalTensor<float>(TPosition::A1, 0, 512), y[512 * GetBlockIdx()], 512);
}

CASE(wait_without_set, Vector, 1) {
  if (!faulty)
    SetFlag<HardEvent::V_MTE2>(EVENT_ID1);
  // error: deadlock: MTE2 .* V_MTE2 with id 1, which no SetFlag has raised
  WaitFlag<HardEvent::V_MTE2>(EVENT_ID1);
}

// A wait holds only its own pipe, so the twin may set the flag afterwards.
CASE(cycle_of_waits, Vector, 1) {
  // error: deadlock: V .* held up behind the wait of MTE2
  WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
  Adds(ub(1), ub(0), 1.0f, 256);
  SetFlag<HardEvent::V_MTE2>(EVENT_ID0);
  if (faulty)
    // note: MTE2 .* held up behind the wait of V
    WaitFlag<HardEvent::V_MTE2>(EVENT_ID0);
  DataCopy(ub(0), x, 256);
  SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
  if (!faulty)
    WaitFlag<HardEvent::V_MTE2>(EVENT_ID0);
  EXPECT_EACH(ub(1), 256, i + 1);
}

CASE(one_vector_core_stays_silent, Mixed, 1) {
  if ASCEND_IS_AIC
    // error: deadlock: .* vector core 0 has set but vector core 1 has not
    CrossCoreWaitFlag(2);
  else if (!faulty || GetSubBlockIdx() == 0)
    CrossCoreSetFlag<2, PIPE_MTE3>(2);
}

CASE(barrier_that_a_block_skips, VectorsOnly, 3) {
  if (!faulty || GetBlockIdx() != 1)
    // error: deadlock: .* SyncAll for cores that never arrive
    SyncAll();
}

CASE(barrier_over_too_many_blocks, VectorsOnly, 100) {
  if (faulty)
    // error: deadlock: SyncAll needs all 100 blocks to run at once
    SyncAll();
}

CASE(flag_set_twice, Vector, 1) {
  // note: raised here
  SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
  // error: flag misuse: .* already raised
  SetFlag<HardEvent::MTE2_V>(faulty ? EVENT_ID0 : EVENT_ID1);
  WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
  WaitFlag<HardEvent::MTE2_V>(EVENT_ID1);
}

CASE(flag_left_raised, Vector, 1) {
  // error: flag misuse: flag MTE3_V with id 2 is still raised
  SetFlag<HardEvent::MTE3_V>(EVENT_ID2);
  if (!faulty)
    WaitFlag<HardEvent::MTE3_V>(EVENT_ID2);
}

CASE(reserved_event_id, Vector, 1) {
  // error: flag misuse: .* id 6 is reserved
  SetFlag<HardEvent::MTE2_V>(faulty ? EVENT_ID6 : EVENT_ID5);
  WaitFlag<HardEvent::MTE2_V>(EVENT_ID5);
}

CASE(counter_overflow, Mixed, 1) {
  for (int i = 0; i < (faulty ? 16 : 15); ++i)
    if ASCEND_IS_AIC
      // error: flag misuse: .* overflows its counter
      CrossCoreSetFlag<2, PIPE_FIX>(0);
    else
      CrossCoreWaitFlag(0);
}

CASE(cross_core_flag_left_set, Mixed, 1) {
  if ASCEND_IS_AIC
    // error: flag misuse: .* vector core 1 never waits for it
    CrossCoreSetFlag<2, PIPE_FIX>(0);
  else if (!faulty || GetSubBlockIdx() == 0)
    CrossCoreWaitFlag(0);
}

CASE(falsely_shared_line, Vector, 2) {
  // error: cache incoherence: two cores write into one 64-byte cache line
  y.SetValue(GetBlockIdx() * (faulty ? 15 : 16), 1);
}

CASE(store_held_in_the_cache, Vector, 1) {
  // note: DataCacheCleanAndInvalid
  y.SetValue(3, 1);
  if (!faulty)
    DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(y);
  drain();
  // error: cache incoherence: .* has not been written back
  DataCopy(ub(0), y, 8);
}

CASE(stale_line, Vector, 1) {
  const auto values = counting(0, 8);
  // note: cached here
  y.GetValue(0);
  DataCopy(y, values, 8);
  drain();
  if (!faulty)
    DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(y);
  // error: cache incoherence: .* stale
  assert(y.GetValue(5) == 5);
}

CASE(atomic_mode_left_on, Vector, 1) {
  // error: leftover state: the atomic mode
  SetAtomicMax<half>();
  if (!faulty)
    SetAtomicNone();
}

CASE(counter_mode_left_on, Vector, 1) {
  // error: leftover state: the mask is still in counter mode
  SetMaskCount();
  if (!faulty)
    SetMaskNorm();
}

CASE(inherited_mask, Vector, 1) {
  if (!faulty)
    InitSocState();
  // error: leftover state: .* the previous kernel
  Duplicate<float, false>(ub(0), 1, MASK_PLACEHOLDER, 1, 1, 8);
}

// The vendor's tools mend these, so only --strict-sync reports them.

CASE(strict_dependent_vector_calls, Vector, 1) {
  // note: PipeBarrier<PIPE_V>
  Duplicate(ub(0), 1.0f, 256);
  if (!faulty)
    PipeBarrier<PIPE_V>();
  // error: race: Abs on V reads
  Abs(ub(1), ub(0), 256);
}

CASE(strict_scalar_read_of_a_result, Vector, 1) {
  // note: V_S
  Duplicate(ub(0), 1.0f, 256);
  if (!faulty)
    order<HardEvent::V_S>();
  // error: race: GetValue on S reads bytes 20 to 23
  assert(ub(0).GetValue(5) == 1);
}

CASE(strict_small_products_accumulate, Cube, 1) {
  Matmul<16, 16, 8> matmul(x, true);
  // note: PipeBarrier<PIPE_M>
  Mmad(matmul.c, matmul.a2, matmul.b2, {16, 16, 8, 0, false, true});
  if (!faulty)
    PipeBarrier<PIPE_M>();
  // error: race
  Mmad(matmul.c, matmul.a2, matmul.b2, {16, 16, 8, 0, false, false});
}
