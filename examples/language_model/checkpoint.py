"""Finds a Llama-style checkpoint in Hugging Face's format, and reads it into a `Model`."""

import json
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import safetensors
from huggingface_hub import errors, hf_hub_download, snapshot_download
from llama import Layer, Linear, Model

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DTYPES = {"bf16": np.dtype(ml_dtypes.bfloat16), "f32": np.dtype(np.float32)}
FILES = ["config.json", "generation_config.json", "tokenizer.json", "model*.safetensors*"]
#: The settings of config.json that change the arithmetic, and the values that the kernels have.
SUPPORTED: dict[str, list[object]] = {
    "model_type": ["llama", "mistral", "qwen2"],
    "hidden_act": ["silu"],
    "quantization_config": [None],
    "partial_rotary_factor": [1],
    "rope_interleaved": [False],
    "rope_type": ["default", "linear", "llama3"],
}


class ModelError(Exception):
    """The model cannot be had, or cannot be run. The text says what to do."""


def find(name: str) -> Path:
    """The folder of a model, which is downloaded if it is not on this machine."""
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    try:
        # A model that cannot run is refused before its weights are fetched.
        Config(Path(hf_hub_download(name, "config.json")).parent)
        return Path(snapshot_download(name, allow_patterns=FILES))
    except ModelError:
        raise
    except errors.GatedRepoError:
        advice = "is gated: accept its terms on huggingface.co, and run `hf auth login`"
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        advice = (
            "is no folder, and no model on huggingface.co: check the name, "
            "or run `hf auth login` if it is private"
        )
    except Exception as error:  # The HTTP client has errors of its own, beside OSError.
        cause = str(error.__cause__ or error).partition("\n")[0]
        advice = (
            f"is no folder, and cannot be downloaded ({cause})\nConnect to the network, with "
            "HF_HUB_OFFLINE unset, or give --model a folder that holds a copy."
        )
    raise ModelError(f"'{name}' {advice}")


def read_json(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except FileNotFoundError:
        raise ModelError(f"{file} is missing; is that the folder of a model?") from None
    except (OSError, TypeError, ValueError) as error:
        raise ModelError(f"cannot read {file}: {error}") from None


class Config(dict[str, Any]):
    """The settings of config.json, with those of the rotary embedding brought to the top."""

    def __init__(self, folder: Path) -> None:
        self.file = folder / "config.json"
        settings = read_json(self.file)
        # These are the older and the newer spelling of `transformers`.
        rope = settings.get("rope_scaling") or settings.get("rope_parameters") or {}
        settings |= {"rope_type": rope.get("type", "default")} | rope
        super().__init__((name, value) for name, value in settings.items() if value is not None)
        for name, values in SUPPORTED.items():
            if name in self and self[name] not in values:
                others = f"; it can be {', '.join(map(str, values))}" if values[0] else ""
                raise ModelError(f"{self.file}: {name} = {self[name]!r} is not supported{others}")

    def __missing__(self, name: str) -> Any:
        raise ModelError(f"{self.file} does not give {name}")

    def frequencies(self, head_size: int) -> np.ndarray:
        exponents = np.arange(0, head_size, 2) / head_size
        frequencies = float(self.get("rope_theta", 10_000)) ** -exponents
        if self["rope_type"] == "linear":
            frequencies /= self["factor"]
        elif self["rope_type"] == "llama3":
            # Pairs that turn few times within the trained context are slowed, and fast ones kept.
            turns = self["original_max_position_embeddings"] * frequencies / (2 * np.pi)
            bounds = [self["low_freq_factor"], self["high_freq_factor"]]
            frequencies *= np.interp(turns, bounds, [1 / self["factor"], 1])
        return np.asarray(frequencies, np.float32)

    def context(self) -> int:
        """A sliding window changes nothing in a text that it covers whole."""
        slides = self.get("use_sliding_window", self["model_type"] == "mistral")
        longest = self["max_position_embeddings"]
        return int(min(longest, self.get("sliding_window", longest)) if slides else longest)


class Weights:
    """The tensors of a checkpoint, in one file or in shards, each read when it is taken."""

    def __init__(self, folder: Path, dtype: np.dtype) -> None:
        self.folder, self.dtype = folder, dtype
        index, files = folder / "model.safetensors.index.json", {"model.safetensors"}
        if index.exists() and not (folder / "model.safetensors").exists():
            files = set(read_json(index).get("weight_map", {}).values())
        self.untaken: dict[str, Any] = {}
        for file in sorted(files):
            try:
                shard: Any = safetensors.safe_open(folder / file, framework="numpy")
            except FileNotFoundError:
                raise ModelError(
                    f"{folder / file} is missing; the weights must be in the safetensors format"
                ) from None
            except (OSError, safetensors.SafetensorError) as error:
                raise ModelError(
                    f"cannot read {folder / file} ({error}); download it again, "
                    "or run `git lfs pull` in a clone"
                ) from None
            self.untaken |= dict.fromkeys(shard.keys(), shard)

    def take(self, name: str, *shape: int) -> np.ndarray:
        if name not in self.untaken:
            raise ModelError(f"the weights in {self.folder} lack {name}")
        shard = self.untaken.pop(name)
        stored = shard.get_slice(name)
        if stored.get_dtype() not in ("BF16", "F16", "F32"):
            raise ModelError(f"{name} is {stored.get_dtype()}; weights must be BF16, F16 or F32")
        if (found := tuple(stored.get_shape())) != shape:
            raise ModelError(f"{name} has the shape {found}, but config.json implies {shape}")
        return np.asarray(shard.get_tensor(name), self.dtype)

    def linear(self, inputs: int, outputs: dict[str, int]) -> Linear:
        """The named projections as one, with their outputs side by side."""
        weight = np.concatenate([self.take(f"{n}.weight", outputs[n], inputs) for n in outputs])
        if not any(f"{name}.bias" in self.untaken for name in outputs):
            return Linear(weight)
        biases = [self.take(f"{name}.bias", size) for name, size in outputs.items()]
        return Linear(weight, np.concatenate(biases).astype(np.float32))


def stop_ids(folder: Path, config: Config) -> frozenset[int]:
    file = folder / "generation_config.json"
    ids = read_json(file).get("eos_token_id") if file.exists() else None
    ids = config.get("eos_token_id", []) if ids is None else ids
    return frozenset(ids if isinstance(ids, list) else [ids])


def load(folder: Path, dtype: str = "bf16", layers: int | None = None) -> Model:
    """The model in `folder`, or its first `layers` layers, with its weights as `dtype`."""
    config = Config(folder)
    context = config.context()
    width, hidden, words = config["hidden_size"], config["intermediate_size"], config["vocab_size"]
    heads, depth = config["num_attention_heads"], config["num_hidden_layers"]
    kv_heads = config.get("num_key_value_heads", heads)
    head_size = config.get("head_dim", width // heads)
    if heads % kv_heads:
        raise ModelError(f"{config.file}: {heads} heads cannot share {kv_heads} key heads evenly")
    if layers is not None and layers > depth:
        raise ModelError(f"the model has {depth} layers, not {layers}")
    weights = Weights(folder, DTYPES[dtype])

    def layer(index: int) -> Layer:
        at = f"model.layers.{index}"
        counts = {"q": heads, "k": kv_heads, "v": kv_heads}
        qkv = {f"{at}.self_attn.{part}_proj": count * head_size for part, count in counts.items()}
        made = Layer(
            attention_gain=weights.take(f"{at}.input_layernorm.weight", width),
            qkv=weights.linear(width, qkv),
            output=weights.linear(heads * head_size, {f"{at}.self_attn.o_proj": width}),
            mlp_gain=weights.take(f"{at}.post_attention_layernorm.weight", width),
            gate=weights.linear(width, {f"{at}.mlp.gate_proj": hidden}),
            up=weights.linear(width, {f"{at}.mlp.up_proj": hidden}),
            down=weights.linear(hidden, {f"{at}.mlp.down_proj": width}),
        )
        for name in weights.untaken:
            # Older checkpoints store the frequencies, which follow from the settings.
            if name.startswith(f"{at}.") and not name.endswith("rotary_emb.inv_freq"):
                raise ModelError(f"{name} is no part of a Llama-style layer")
        return made

    embedding = weights.take("model.embed_tokens.weight", words, width)
    is_tied = config.get("tie_word_embeddings") and "lm_head.weight" not in weights.untaken
    return Model(
        embedding=embedding,
        layers=[layer(index) for index in range(depth if layers is None else layers)],
        final_gain=weights.take("model.norm.weight", width),
        unembedding=Linear(embedding) if is_tied else weights.linear(width, {"lm_head": words}),
        heads=heads,
        kv_heads=kv_heads,
        head_size=head_size,
        epsilon=float(config.get("rms_norm_eps", 1e-6)),
        frequencies=config.frequencies(head_size),
        context=context,
        stop_ids=stop_ids(folder, config),
    )
