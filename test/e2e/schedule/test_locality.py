"""The steps and the order that the compiler gives to transfers: their values, and their gain."""

import itertools

import numpy as np
import pytest
import tilewright as tw
from e2e.schedule.test_loops import both_chips, numbers


@tw.jit
def product(a, b, row, column, first, end, TILE: tw.ConstExpr[tuple]):
    rows, columns, step = TILE
    total = tw.zeros([rows, columns], tw.int32 if a.dtype.is_int() else tw.float32)
    for depth in range(first, end, step):
        left = tw.copy_in(tw.global_tensor(a), [row, depth], [rows, step])
        total += left @ tw.copy_in(tw.global_tensor(b), [depth, column], [step, columns])
    return total


@tw.jit
def by_number(a, b, c, count, TILE: tw.ConstExpr[tuple]):
    across = tw.ceildiv(c.shape[1], TILE[1])
    for tile in range(tw.block_idx(), count, tw.block_num()):
        at = tile // across * TILE[0], tile % across * TILE[1]
        tw.atomic_add(product(a, b, *at, 0, a.shape[1], TILE), tw.global_tensor(c), at)


@tw.jit
def by_block(a, b, c, TILE: tw.ConstExpr[tuple]):
    at = tw.block_idx(1) * TILE[0], tw.block_idx(0) * TILE[1]
    tw.atomic_add(product(a, b, *at, 0, a.shape[1], TILE), tw.global_tensor(c), at)


@tw.jit
def by_row(a, b, c, first, end, TILE: tw.ConstExpr[tuple]):
    for row in range(tw.block_idx() * TILE[0], c.shape[0], tw.block_num() * TILE[0]):
        for column in range(0, c.shape[1], TILE[1]):
            total = product(a, b, row, column, first, end, TILE)
            tw.copy_out(total, tw.global_tensor(c), [row, column])


def factors(m, n, k, dtype=np.float16):
    a, b = numbers(m, k, dtype=dtype), numbers(k, n, dtype=dtype)
    return a, b, (a.astype(np.float32) @ b).astype(np.int32 if dtype is np.int8 else np.float32)


def report_of(launch, *arguments, **options):
    with tw.profile() as profile:
        launch(*arguments, **options, timing_only=True)
    return profile.reports[0]


@both_chips
def test_each_tile_is_made_once_however_many_are_joined(target, capsys):
    for down, across, blocks, short in itertools.product([1, 9, 17], [1, 8, 19], [1, 3], [0, 2]):
        a, b, expected = factors(16 * down - 3, 32 * across - 5, 1030)
        c, count = np.zeros_like(expected), down * across - short
        by_number[blocks](a, b, c, count, (16, 32, 64), target=target, remarks=True)
        made = np.arange(down * across).reshape(down, across) < count
        is_made = made.repeat(16, 0).repeat(32, 1)[: len(c), : c.shape[1]]
        np.testing.assert_array_equal(c, expected * is_made)
    assert "joined: " in capsys.readouterr().err


def test_each_tile_is_made_once_in_bands():
    # This part has 16 MiB of L2, so the right factor takes three bands.
    a, b, expected = factors(40, 2300, 2000)
    options = {"TILE": (16, 128, 64), "target": "Ascend950PR_950z"}
    looped, launched = np.zeros((2, *expected.shape), np.float32)
    by_number[2](a, b, looped, 3 * 18, **options)
    by_block[18, 3](a, b, launched, **options)
    np.testing.assert_array_equal(looped, expected)
    np.testing.assert_array_equal(launched, expected)


@pytest.mark.parametrize("kernel", ["by_number", "by_block"])
def test_bands_keep_the_shared_factor_in_l2(kernel):
    a, b = np.zeros((1024, 2048), np.float16), np.zeros((2048, 6144), np.float16)
    c = np.zeros((1024, 6144), np.float32)
    launch, more = (by_number[4], [8 * 24]) if kernel == "by_number" else (by_block[24, 8], [])
    options = {"TILE": (128, 256, 64), "target": "Ascend950PR_950z"}
    ordered, written = (
        report_of(launch, a, b, c, *more, **options, disable_passes=off)["traffic"]["global_bytes"]
        for off in ("", "asctile-order-tiles")
    )
    assert ordered < 0.65 * written


@both_chips
@pytest.mark.parametrize(
    ("dtype", "tile", "is_transposed"),
    [
        (np.float16, (32, 48, 16), False),
        (np.float16, (1, 64, 24), True),
        (np.float32, (17, 32, 40), False),
        (np.int8, (48, 33, 32), True),
        (np.float16, (128, 256, 512), False),
    ],
)
def test_a_sum_ends_where_its_loop_does(target, dtype, tile, is_transposed):
    step = tile[2]
    for k, first, end in [(1, 0, 1), (3100, 0, 3100), (1100, 32, 700), (300, 0, 900), (90, 64, 0)]:
        a, b, _ = factors(tile[0] + 3, 2 * tile[1] + 1, k, dtype)
        taken = slice(first, first + len(range(first, end, step)) * step)
        expected = a[:, taken].astype(np.float32) @ b[taken]
        if dtype is not np.int8:
            a[:, taken.stop :] = np.nan
        c = np.ones(expected.shape, np.int32 if dtype is np.int8 else np.float32)
        by_row[2](a, b.T.copy().T if is_transposed else b, c, first, end, tile, target=target)
        np.testing.assert_array_equal(c, expected)


@both_chips
def test_the_step_along_k_makes_no_difference(target):
    a, b, c = *np.zeros((2, 2000, 2000), np.float16), np.zeros((2000, 2000), np.float32)
    cycles = [
        report_of(by_number[4], a, b, c, 16 * 8, (128, 256, step), target=target)["cycles"]
        for step in (32, 512)
    ]
    assert max(cycles) < 1.02 * min(cycles)


@both_chips
def test_a_factor_that_later_tiles_reuse_is_loaded_once(target):
    a, b, c = factors(128, 2048, 512)
    read = report_of(by_row[1], a, b, c, 0, 512, (128, 128, 64), target=target)["traffic"]
    assert read["read_bytes"] == a.nbytes + b.nbytes


@both_chips
def test_tiles_that_depend_on_each_other_keep_their_order(target, capsys):
    @tw.jit
    def overlapping(a, b, c, across):
        for tile in range(tw.block_idx(), 4 * across, tw.block_num()):
            row, column = tile // across * 8, tile % across * 16
            total = product(a, b, 2 * row, column, 0, a.shape[1], (16, 16, 32))
            tw.copy_out(total, tw.global_tensor(c), [row, column])

    a, b, full = factors(64, 64, 100)
    c = np.zeros((32, 64), np.float32)
    overlapping[1](a, b, c, 4, target=target, remarks=True)
    np.testing.assert_array_equal(c, full.reshape(4, 16, 64)[:, :8].reshape(32, 64))
    assert "not reordered" in capsys.readouterr().err


@tw.jit
def add(x, y, out, TILE: tw.ConstExpr[int], repeats=1):
    for _ in range(repeats):
        for at in range(tw.block_idx() * TILE, out.shape[0], tw.block_num() * TILE):
            tiles = [tw.copy_in(tw.global_tensor(each), [at], [TILE]) for each in (x, y)]
            tw.copy_out(tiles[0] + tiles[1], tw.global_tensor(out), [at])


@tw.jit
def scale(x, out, first, end, TILE: tw.ConstExpr[int], IS_SHARED: tw.ConstExpr[bool]):
    step = TILE
    if IS_SHARED:
        first, step = tw.block_idx() * TILE, tw.block_num() * TILE
    for at in range(first, end, step):
        tile = tw.copy_in(tw.global_tensor(x), [at], [TILE])
        tw.atomic_add(tile * 3, tw.global_tensor(out), [at])


@both_chips
@pytest.mark.parametrize("is_shared", [False, True])
def test_small_tiles_that_move_as_one_end_where_the_loop_does(target, is_shared, capsys):
    x = numbers(40_000)
    for blocks, first, end in [(1, 0, 0), (1, -250, 50_000), (3, 7, 30_001), (2, 0, 6399)]:
        blocks, first = (blocks, 0) if is_shared else (1, first)
        out = np.zeros_like(x)
        scale[blocks](x, out, first, end, 100, is_shared, target=target, remarks=True)
        taken = slice(max(first, 0), first + len(range(first, end, 100)) * 100)
        np.testing.assert_array_equal(out[taken], 3 * x[taken])
        out[taken] = 0
        assert not out.any()
    assert "small tiles move as one" in capsys.readouterr().err


@both_chips
def test_a_stream_of_small_tiles_is_as_quick_as_one_of_large(target):
    x, out = np.zeros((2, 1 << 20), np.float32)
    small, large = (
        report_of(scale[4], x, out, 0, x.size, tile, True, target=target)["cycles"]
        for tile in (64, 4096)
    )
    assert small < 1.05 * large


@both_chips
def test_a_tile_that_reads_what_the_last_one_wrote_stays_small(target):
    @tw.jit
    def pass_on(x):
        for at in range(0, x.shape[0] - 8, 8):
            tw.copy_out(
                tw.copy_in(tw.global_tensor(x), [at], [8]) + 1, tw.global_tensor(x), [at + 8]
            )

    x = np.zeros(8 * 2000, np.float32)
    pass_on[1](x, target=target)
    np.testing.assert_array_equal(x, np.arange(2000).repeat(8))


def test_only_large_arrays_that_are_read_once_bypass_l2():
    @tw.jit
    def once(x, y, out):
        at = [tw.block_idx() * 8192]
        tiles = [tw.copy_in(tw.global_tensor(each), at, [8192]) for each in (x, y)]
        tw.copy_out(tiles[0] + tiles[1], tw.global_tensor(out), at)

    def evicts_results(launch, megabytes, *more):
        x, y, out = (np.zeros(megabytes << 18, np.float32) for _ in range(3))
        report = report_of(launch(x.size // 8192), x, y, out, *more, target="Ascend950PR_950z")
        return report["traffic"]["global_bytes"] > x.nbytes + y.nbytes

    assert not evicts_results(lambda blocks: once[blocks], 12)
    assert evicts_results(lambda _: add[8], 12, 8192, 2)
    small = np.zeros(1 << 16, np.float32)
    source = once.compile(small, small.copy(), small.copy(), target="ascend950").source
    assert [line.split()[0] for line in source.splitlines() if "L2Cache" in line] == ["if", "if"]


@both_chips
def test_assertions_see_every_step_as_written(target, capsys):
    @tw.jit
    def kernel(a, b, c, wrong_tile, wrong_depth):
        across = c.shape[1] // 32
        for tile in range(tw.block_idx(), c.shape[0] // 16 * across, tw.block_num()):
            assert tile != wrong_tile
            row, column = tile // across * 16, tile % across * 32
            total = tw.zeros([16, 32], tw.float32)
            for depth in range(0, a.shape[1], 32):
                assert depth + row != wrong_depth
                left = tw.copy_in(tw.global_tensor(a), [row, depth], [16, 32])
                total += left @ tw.copy_in(tw.global_tensor(b), [depth, column], [32, 32])
            tw.copy_out(total, tw.global_tensor(c), [row, column])

    a, b, expected = factors(256, 256, 1056)
    c = np.zeros_like(expected)
    kernel[1](a, b, c, -1, 33, target=target, remarks=True)
    np.testing.assert_array_equal(c, expected)
    remarks = capsys.readouterr().err
    assert "joined: " in remarks
    assert "staged: " in remarks
    with pytest.raises(tw.KernelFault, match="tile != wrong_tile"):
        kernel[1](a, b, c, 9, 33, target=target)
    with pytest.raises(tw.KernelFault, match="row != wrong_depth"):
        kernel[1](a, b, c, -1, 1024 + 240, target=target)
