"""A small checkpoint with random weights and ragged sizes, and the model in plain NumPy."""

import json

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

WIDTH, HIDDEN, WORDS, LAYERS, HEADS, KV_HEADS, DIM = 88, 136, 259, 2, 6, 2, 24
CONFIG = {
    "model_type": "llama",
    "hidden_size": WIDTH,
    "intermediate_size": HIDDEN,
    "vocab_size": WORDS,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": HEADS,
    "num_key_value_heads": KV_HEADS,
    "head_dim": DIM,
    "max_position_embeddings": 200,
    "rms_norm_eps": 1e-5,
    "rope_theta": 500.0,
    "rope_scaling": None,
    "tie_word_embeddings": False,
}
# As Llama 2's: a space is "▁", and a character with no token of its own is a token for each byte.
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "normalizer": {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
    "model": {
        "type": "BPE",
        "byte_fallback": True,
        "vocab": {f"<0x{byte:02X}>": byte for byte in range(256)} | {"▁": 256, "a": 257, "b": 258},
        "merges": [],
    },
    "decoder": {
        "type": "Sequence",
        "decoders": [
            {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
            {"type": "ByteFallback"},
            {"type": "Fuse"},
            {"type": "Strip", "content": " ", "start": 1, "stop": 0},
        ],
    },
}


def make_weights(biases=True):
    """Their values are exact in bf16, f16 and f32."""
    rng, weights = np.random.default_rng(0), {}

    def add(name, *shape, mean=0.0, spread=1.0):
        values = np.round(rng.normal(mean, spread, shape) * 512) / 512
        weights[name] = values.astype(ml_dtypes.bfloat16)

    add("model.embed_tokens.weight", WORDS, WIDTH)
    add("lm_head.weight", WORDS, WIDTH, spread=WIDTH**-0.5)
    add("model.norm.weight", WIDTH, mean=1, spread=0.2)
    for layer in range(LAYERS):
        at = f"model.layers.{layer}"
        for norm in ("input", "post_attention"):
            add(f"{at}.{norm}_layernorm.weight", WIDTH, mean=1, spread=0.2)
        for name, outputs, inputs in [
            ("self_attn.q", HEADS * DIM, WIDTH),
            ("self_attn.k", KV_HEADS * DIM, WIDTH),
            ("self_attn.v", KV_HEADS * DIM, WIDTH),
            ("self_attn.o", WIDTH, HEADS * DIM),
            ("mlp.gate", HIDDEN, WIDTH),
            ("mlp.up", HIDDEN, WIDTH),
            ("mlp.down", WIDTH, HIDDEN),
        ]:
            add(f"{at}.{name}_proj.weight", outputs, inputs, spread=1.5 * inputs**-0.5)
            if biases:
                add(f"{at}.{name}_proj.bias", outputs, spread=0.3)
    return weights


def save(folder, weights=None, shards=1, **settings):
    weights = make_weights() if weights is None else weights
    (folder / "config.json").write_text(json.dumps(CONFIG | settings))
    (folder / "tokenizer.json").write_text(json.dumps(TOKENIZER))
    if shards == 1:
        save_file(weights, folder / "model.safetensors")
        return folder
    files = {name: f"model-{i % shards}-of-{shards}.safetensors" for i, name in enumerate(weights)}
    for file in set(files.values()):
        save_file({name: weights[name] for name in weights if files[name] == file}, folder / file)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))
    return folder


def logits(weights, ids, layers=LAYERS):
    """Those after each token, in f64 and with no cache."""
    weights = {name: value.astype(np.float64) for name, value in weights.items()}

    def norm(x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * weights[f"{name}.weight"]

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights.get(f"{name}.bias", 0)

    def rope(x):
        angle = np.arange(len(x))[:, None, None] / 500 ** (np.arange(0, DIM, 2) / DIM)
        turned = (x[..., : DIM // 2] + 1j * x[..., DIM // 2 :]) * np.exp(1j * angle)
        return np.concatenate([turned.real, turned.imag], -1)

    x = weights["model.embed_tokens.weight"][ids]
    for layer in range(layers):
        at = f"model.layers.{layer}"
        h = norm(x, f"{at}.input_layernorm")
        q, k, v = (linear(h, f"{at}.self_attn.{p}_proj").reshape(len(x), -1, DIM) for p in "qkv")
        k, v = (np.repeat(heads, HEADS // KV_HEADS, axis=1) for heads in (rope(k), v))
        shares = np.exp(np.einsum("qhd,khd->hqk", rope(q), k) / np.sqrt(DIM)) * np.tri(len(x))
        attended = np.einsum("hqk,khd->qhd", shares / shares.sum(-1, keepdims=True), v)
        x = x + linear(attended.reshape(len(x), -1), f"{at}.self_attn.o_proj")
        h = norm(x, f"{at}.post_attention_layernorm")
        gate, up = linear(h, f"{at}.mlp.gate_proj"), linear(h, f"{at}.mlp.up_proj")
        x = x + linear(gate / (1 + np.exp(-gate)) * up, f"{at}.mlp.down_proj")
    return linear(norm(x, "model.norm"), "lm_head")
