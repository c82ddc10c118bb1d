"""The model's kernels give NumPy's logits, for a prompt and then token by token."""

import checkpoint
import llama
import numpy as np
import pytest
import tilewright as tw
from e2e.language_model import made_up
from e2e.python.targets import TARGETS
from support import order

# The prompt ends just short of a tile of keys, and the tokens after it pass into the next.
IDS = np.random.default_rng(1).integers(made_up.WORDS, size=129).tolist()
STEPS = [IDS[:127], IDS[127:128], IDS[128:]]
# The logits have a spread of 1, and each op rounds its result to the dtype.
TOLERANCE = {"bf16": 0.08, "f32": 1e-4}


def check(model, weights, dtype, steps=STEPS):
    expected = made_up.logits(weights, IDS, len(model.layers))
    text = llama.Text(model, len(IDS) + 9)
    # What lies beyond the text must not matter.
    text.cache[:] = np.nan
    for ids in steps:
        chosen = text.extend(ids)
        np.testing.assert_allclose(text.logits, expected[text.length - 1], atol=TOLERANCE[dtype])
        assert chosen == text.logits.argmax()


@pytest.mark.parametrize("target", TARGETS)
def test_bf16_on_every_target(target, tmp_path):
    tw.set_target(target)
    weights = made_up.make_weights()
    check(checkpoint.load(made_up.save(tmp_path, weights)), weights, "bf16")


def test_a_text_may_be_read_in_any_pieces(tmp_path):
    weights = made_up.make_weights()
    model = checkpoint.load(made_up.save(tmp_path, weights), "f32")
    check(model, weights, "f32", [IDS[:1], IDS[1:40], IDS[40:41], IDS[41:]])


@pytest.mark.parametrize("stored", [np.float16, np.float32])
def test_shards_of_any_float_dtype(stored, tmp_path):
    weights = {name: value.astype(stored) for name, value in made_up.make_weights().items()}
    check(checkpoint.load(made_up.save(tmp_path, weights, shards=3), "f32"), weights, "f32")


def test_tied_embeddings_and_no_biases(tmp_path):
    weights = made_up.make_weights(biases=False)
    del weights["lm_head.weight"]
    model = checkpoint.load(made_up.save(tmp_path, weights, tie_word_embeddings=True), "f32")
    check(model, weights | {"lm_head.weight": weights["model.embed_tokens.weight"]}, "f32")


def test_only_the_first_layers(tmp_path):
    weights = made_up.make_weights()
    model = checkpoint.load(made_up.save(tmp_path, weights), "f32", layers=1)
    assert len(model.layers) == 1
    check(model, weights, "f32")


@pytest.mark.parametrize("target", TARGETS)
def test_choosing_among_more_words_than_a_core_holds(target):
    logits, chosen = np.zeros(151_936, np.float32), np.empty(1, np.int32)
    logits[[140_001, 151_935]] = 1
    llama.kernels.choose[1](logits, chosen, logits.size, target=target)
    assert chosen == 140_001


def test_samples_follow_the_temperature(tmp_path):
    model = checkpoint.load(made_up.save(tmp_path), "f32")
    text = llama.Text(model, 1, llama.Sampling(temperature=2, top_k=4, top_p=0.85, seed=2**40))
    text.logits[:] = -np.inf
    words = [7, 200, 3, 90, 4]
    text.logits[words] = 2 * np.log([4, 3, 2, 1, 0.9])
    for text.length in range(100):
        draw = order.rand4x(2**40, text.length)[0]
        assert text.choose() == words[np.searchsorted([4, 7, 9], draw * 9)]
