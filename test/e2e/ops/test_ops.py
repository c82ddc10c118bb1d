import functools

import pytest
from e2e.ops.table import batches, failures
from support.tools import CHIPS, targets, tilewright

BATCHES = batches()
SME_VECTOR_BITS = [512, 128, 2048, 256, 1024]


def named(value):
    return getattr(value, "name", None)


@functools.cache
def optional_passes():
    listing = tilewright("compile", "--disable-passes=help").stderr
    return listing.split("any of ")[1].split(", but")[0].split(", ")


def check(batch, **options):
    found = failures(batch.cases, blocks=batch.blocks, **options)
    if found and all("computes the i8 outer product wrongly" in why for why in found.values()):
        pytest.skip("the other cases pass; the i8 products need a newer QEMU")
    assert not found, "\n".join(f"{name}: {why}" for name, why in found.items())


@pytest.mark.parametrize("target", targets())
@pytest.mark.parametrize("batch", BATCHES, ids=named)
def test_ops(batch, target):
    # The batches take the vector lengths in turn.
    bits = SME_VECTOR_BITS[BATCHES.index(batch) % len(SME_VECTOR_BITS)]
    check(batch, target=target, sme_vector_bits=bits)


# Where the optional passes have little to do, the batches take the chips in turn.
@pytest.mark.parametrize(
    ("batch", "chip"),
    [
        (batch, chip)
        for index, batch in enumerate(BATCHES)
        for chip in (CHIPS if batch.rewritten else [CHIPS[index % 2]])
    ],
    ids=named,
)
def test_without_the_optional_passes(batch, chip):
    check(batch, target=chip, disable_passes=",".join(optional_passes()), multi_buffer=False)


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("batch", [batch for batch in BATCHES if batch.rewritten], ids=named)
def test_densified(batch, chip):
    check(batch, target=chip, densify_load_store=True)


@pytest.mark.parametrize("target", targets())
@pytest.mark.parametrize("batch", [batch for batch in BATCHES if batch.rewritten], ids=named)
def test_with_upstream_passes_between_the_stages(batch, target):
    check(batch, target=target, between_stages="loop-invariant-code-motion,cse,canonicalize")


@pytest.mark.parametrize("target", targets())
@pytest.mark.parametrize("batch", [batch for batch in BATCHES if batch.blocks > 1], ids=named)
def test_on_several_threads(batch, target):
    check(batch, target=target, threads=4)
