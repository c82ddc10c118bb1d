"""`autotune` on a Dask cluster, whose workers are other processes."""

import numpy as np
import pytest
import tilewright as tw
from distributed import Client, LocalCluster
from e2e.python.targets import CHIPS


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        # With no dashboard, the scheduler would still take its well-known port.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path_factory.mktemp("dask"),
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_CACHE_DIR", str(tmp_path / "cache"))


@tw.jit
def accumulate(x, y, n, scale, TILE: tw.ConstExpr[int]):
    xs, ys = tw.global_tensor(x, [n]), tw.global_tensor(y, [n])
    for at in range(tw.block_idx() * TILE, n, tw.block_num() * TILE):
        total = tw.copy_in(xs, [at], [TILE]) * scale + tw.copy_in(ys, [at], [TILE])
        tw.copy_out(total, ys, [at])


SMALL, LARGE, OVERSIZE = {"TILE": 16}, {"TILE": 2048}, {"TILE": 2**20, "fit": False}


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def tuned_on(client, configs, target):
    kernel = tw.autotune(*configs, executor=client.get_executor(), progress=False)(accumulate)
    x, y = np.random.default_rng(0).standard_normal((2, 8003), np.float32)
    expected, before = x * np.float32(0.5) + y, tasks_run(client)
    kernel[2](x, y, x.size, 0.5, target=target)
    np.testing.assert_array_equal(y, expected)  # Only the winner has touched the real array.
    assert tasks_run(client) - before == len(configs)
    return kernel, x, y


def test_the_workers_find_the_fastest(client):
    kernel, x, y = tuned_on(client, [SMALL, OVERSIZE, LARGE], CHIPS[0])
    slow, skipped, fast = kernel.results
    assert kernel.best_result == fast and fast.config == LARGE
    assert slow.microseconds > 10 * fast.microseconds
    assert skipped.microseconds is None and skipped.error.startswith("UB overflow")
    with tw.profile() as here:
        kernel[2](x, y, x.size, 0.5, target=CHIPS[0])
    assert here.microseconds == fast.microseconds


def test_the_workers_time_the_host(client):
    kernel, _, _ = tuned_on(client, [SMALL, LARGE], "cpu")
    assert [result.config for result in kernel.results if result.microseconds] == [SMALL, LARGE]


def test_a_fault_on_a_worker_shows_the_kernels_line(client):
    kernel = tw.autotune(LARGE, executor=client.get_executor(), progress=False)(accumulate)
    x, y = np.zeros(10, np.float32), np.zeros(100, np.float32)
    with pytest.raises(tw.KernelFault, match=r"tw.copy_in\(xs"):
        kernel[1](x, y, 100, 0.5, target="cpu")
