"""The language model beside `transformers`. The real one is downloaded, and never skipped."""

import subprocess
import sys

import checkpoint
import generate
import llama
import numpy as np
import pytest
import tilewright as tw
import torch
import transformers
from vocabulary import Vocabulary

LLAMA_3 = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}


@pytest.fixture(autouse=True)
def on_cpu():
    tw.set_target("cpu")
    with torch.no_grad():
        yield
    tw.set_target(None)


def test_32_tokens_in_f32_equal_those_of_transformers():
    folder, text = checkpoint.find(checkpoint.DEFAULT_MODEL), "Once upon a time, in a café in 東京,"
    theirs = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    prompt = Vocabulary(folder).encode(text)
    assert prompt == transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "tokenizer.json")
    ).encode(text)
    expected = theirs.generate(torch.tensor([prompt]), max_new_tokens=32, do_sample=False)[0]
    tokens = list(llama.generate(checkpoint.load(folder, "f32"), prompt, 32))
    assert len(tokens) == 32
    assert prompt + tokens == expected.tolist()


def test_the_command_answers_in_bf16():
    flags = ["--target", "cpu", "--prompt", "The capital of France is", "--tokens", "2"]
    printed = subprocess.check_output([sys.executable, generate.__file__, *flags], text=True)
    assert printed == "The capital of France is Paris.\n"


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("llama", {"rope_parameters": LLAMA_3, "attention_bias": True, "mlp_bias": True}),
        ("mistral", {"rope_parameters": {"rope_type": "linear", "factor": 4.0, "rope_theta": 1e4}}),
        ("qwen2", {"tie_word_embeddings": True}),
    ],
)
def test_checkpoints_as_transformers_saves_them(kind, settings, tmp_path):
    sizes = {"hidden_size": 64, "intermediate_size": 80, "vocab_size": 90, "num_hidden_layers": 2}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.AutoConfig.for_model(kind, **sizes, **heads, **settings)
    torch.manual_seed(0)
    theirs = transformers.AutoModelForCausalLM.from_config(config)
    for parameter in theirs.parameters():
        parameter.add_(torch.randn_like(parameter) / 5)
    theirs.save_pretrained(tmp_path, max_shard_size="100KB")
    assert (tmp_path / "model.safetensors.index.json").exists()

    ids = list(range(3, 80))
    text = llama.Text(checkpoint.load(tmp_path, "f32"), len(ids))
    text.extend(ids[:-1])
    text.extend(ids[-1:])
    np.testing.assert_allclose(text.logits, theirs(torch.tensor([ids])).logits[0, -1], atol=1e-3)
