// Blocks that wait for a flag in global memory. Each flag has a line to itself.

__gm__ int32_t *flagIn(GlobalTensor<float> y, int64_t index) {
  return (__gm__ int32_t *)y.GetPhyAddr() + 4096 + 16 * index;
}

GlobalTensor<int32_t> tensorAt(__gm__ int32_t *flag) {
  GlobalTensor<int32_t> tensor;
  tensor.SetGlobalBuffer(flag);
  return tensor;
}

void refresh(GlobalTensor<int32_t> flag) { DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(flag); }

CASE(polled_flag_hands_over_data, Vector, 3) {
  if (GetBlockIdx() == 1) {
    // error: race: DataCopy on MTE3 of block 1 writes .* which block 0 reads
    DataCopy(y, counting(0, 2048), 2048);
    if (!faulty)
      drain();
    return WriteGmByPassDCache<int32_t>(flagIn(y, 0), 1);
  }
  while (ReadGmByPassDCache<int32_t>(flagIn(y, 0)) == 0) {
  }
  DataCopy(ub(16, 2048), y, 2048);
  EXPECT_EACH(ub(16, 2048), 2048, i);
}

CASE(flag_read_once, Vector, 2) {
  if (GetBlockIdx() == 0)
    // note: block 0 writes them here
    return WriteGmByPassDCache<int32_t>(flagIn(y, 0), 1);
  // error: race: ReadGmByPassDCache on S of block 1 reads
  while (ReadGmByPassDCache<int32_t>(flagIn(y, 0)) == 0 && !faulty) {
  }
}

CASE(poll_through_the_cache, Vector, 3) {
  auto flag = tensorAt(flagIn(y, 0)), data = tensorAt(flagIn(y, 1));
  if (GetBlockIdx() == 1) {
    data.SetValue(0, 42);
    refresh(data);
    flag.SetValue(0, 1);
    return refresh(flag);
  }
  // error: cache incoherence: GetValue would read a stale copy
  while (flag.GetValue(0) == 0)
    if (!faulty)
      refresh(flag);
  assert(data.GetValue(0) == 42);
}

CASE(poll_that_nothing_ends, Vector, 2) {
  if (GetBlockIdx() == 1)
    return WriteGmByPassDCache<int32_t>(flagIn(y, faulty), 1);
  // error: deadlock: .* of block 0 waits for a change of bytes 16384 to 16387 of `y`
  while (ReadGmByPassDCache<int32_t>(flagIn(y, 0)) == 0) {
  }
}

CASE(poll_that_gives_up, Vector, 2) {
  int spins = 0;
  while (ReadGmByPassDCache<int32_t>(flagIn(y, 0)) == 0 && spins < 100000)
    ++spins;
  assert(spins == 100000);
}

CASE(poll_through_a_raw_pointer, Vector, 2) {
  volatile __gm__ int32_t *flag = flagIn(y, 0);
  if (GetBlockIdx() == 1)
    *flag = 1;
  while (*flag == 0)
    refresh(tensorAt(flagIn(y, 0)));
}

// Each block takes its flag down, adds to the sum, and raises the next flag.
CASE(turns_taken_round_a_ring, Vector, 5) {
  const int64_t own = GetBlockIdx(), next = (own + 2) % 5;
  for (int turn = 0; turn < 40; ++turn) {
    while ((turn > 0 || own > 0) && ReadGmByPassDCache<int32_t>(flagIn(y, own)) == 0) {
    }
    WriteGmByPassDCache<int32_t>(flagIn(y, own), 0);
    const int32_t sum = ReadGmByPassDCache<int32_t>(flagIn(y, 5));
    assert(sum == 5 * turn + own * 3 % 5);
    WriteGmByPassDCache<int32_t>(flagIn(y, 5), sum + 1);
    DataSyncBarrier<MemDsbT::DDR>();
    WriteGmByPassDCache<int32_t>(flagIn(y, next), 1);
  }
}

CASE(barrier_on_an_atomic_counter, Vector, 6) {
  const auto counter = tensorAt(flagIn(y, 0));
  // note: block 0 writes them here
  DataCopy(y[8 * GetBlockIdx()], counting(0, 8, GetBlockIdx()), 8);
  const auto ones = counting<int32_t>(1, 8, 1), seen = ub<int32_t>(2, 8);
  if (!faulty)
    drain();
  SetAtomicAdd<int32_t>();
  DataCopy(counter, ones, 8);
  SetAtomicNone();
  drain();
  do {
    DataCopy(seen, counter, 8);
    drain();
  } while (seen.GetValue(0) < 6);
  // error: race: DataCopy on MTE2 of block 5 reads
  DataCopy(ub(3), y[8 * ((GetBlockIdx() + 1) % 6)], 8);
  EXPECT_EACH(ub(3), faulty ? 0 : 8, i + (GetBlockIdx() + 1) % 6);
}

CASE(lock_of_scalar_atomics, Vector, 4) {
#if __NPU_ARCH__ == 3510
  auto *lock = (__gm__ uint32_t *)flagIn(y, 0);
  while (AtomicCas(lock, 0u, 1u) != 0) {
  }
  const int32_t count = ReadGmByPassDCache<int32_t>(flagIn(y, 1));
  assert(count == GetBlockIdx());
  WriteGmByPassDCache<int32_t>(flagIn(y, 1), count + 1);
  AtomicExch(lock, 0u);
#endif
}

CASE(poll_among_too_many_blocks, Vector, 100) {
  if (GetBlockIdx() == 99)
    WriteGmByPassDCache<int32_t>(flagIn(y, 0), 1);
  // error: deadlock: .* needs all 100 blocks to run at once
  while (faulty && GetBlockIdx() == 0 && ReadGmByPassDCache<int32_t>(flagIn(y, 0)) == 0) {
  }
}
