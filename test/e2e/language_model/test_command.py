"""What `generate.py` prints, and what it says of a model that it cannot run."""

import http.server
import json
import os
import re
import subprocess
import sys
import threading

import generate
import numpy as np
import pytest
from e2e.language_model import made_up
from vocabulary import Vocabulary

PROMPT, PROMPT_IDS = "ab a", [257, 258, 256, 257]


@pytest.fixture
def run(monkeypatch, capsys):
    def run(folder, *flags, prompt=PROMPT):
        words = ["--model", str(folder), "--prompt", prompt, "--dtype", "f32", *flags]
        monkeypatch.setattr(sys, "argv", ["generate.py", *words])
        generate.main()
        return capsys.readouterr()

    return run


def greedy(count):
    ids, weights = list(PROMPT_IDS), made_up.make_weights()
    for _ in range(count):
        ids.append(int(made_up.logits(weights, ids)[-1].argmax()))
    return ids


def save_with_letters(folder):
    """One letter for each token, so that the output shows the tokens."""
    letters = {chr(0x4E00 + id): id for id in range(256)} | {"▁": 256, "a": 257, "b": 258}
    tokenizer = made_up.TOKENIZER | {"model": {"type": "BPE", "vocab": letters, "merges": []}}
    made_up.save(folder).joinpath("tokenizer.json").write_text(json.dumps(tokenizer))
    return letters


def test_the_prompt_is_continued_greedily(run, tmp_path):
    letters = save_with_letters(tmp_path)
    ids = greedy(6)
    expected = "".join(list(letters)[id] for id in ids).replace("▁", " ")
    out, err = run(tmp_path, "--tokens", "6")
    assert out == expected + "\n"
    assert "tokens a second" in err

    (tmp_path / "generation_config.json").write_text(json.dumps({"eos_token_id": [999, ids[6]]}))
    assert run(tmp_path, "--tokens", "6").out == expected[: ids.index(ids[6], 4)] + "\n"


def test_a_seed_decides_what_is_sampled(run, tmp_path):
    save_with_letters(tmp_path)
    flags = ["--tokens", "8", "--temperature", "1.5", "--top-k"]
    texts = [run(tmp_path, *flags, "9999", "--seed", seed).out for seed in "112"]
    assert texts[0] == texts[1] != texts[2]
    assert run(tmp_path, *flags, "1").out == run(tmp_path, "--tokens", "8").out


@pytest.mark.parametrize(
    "flag", ["--temperature=-1", "--temperature=nan", "--top-p=0", "--seed=-1"]
)
def test_sampling_options_are_checked(flag, run, tmp_path, capsys):
    with pytest.raises(SystemExit):
        run(tmp_path, flag)
    assert f"{flag.split('=')[0]} must" in capsys.readouterr().err


def test_a_chip_gives_modelled_times(run, tmp_path):
    flags = "--target", "ascend910b", "--tokens", "2", "--layers", "1", "--dtype", "bf16"
    err = run(made_up.save(tmp_path), *flags).err
    assert re.search(r"Modelled time .* [1-9]\d* us for the prompt's 4 .* [1-9]\d* us a token", err)


def test_characters_of_several_tokens_come_whole(tmp_path):
    vocabulary = Vocabulary(made_up.save(tmp_path))
    pieces = vocabulary.stream(PROMPT_IDS, vocabulary.encode(" é🙂 b語"))
    assert list(filter(None, pieces)) == [" ", "é", "🙂", " ", "b", "語"]


def test_a_tokenizer_that_was_saved_to_truncate_does_not(tmp_path):
    cut = {"max_length": 2, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}
    saved = json.dumps(made_up.TOKENIZER | {"truncation": cut})
    (tmp_path / "tokenizer.json").write_text(saved, encoding="utf-8-sig")
    assert Vocabulary(tmp_path).encode(PROMPT) == PROMPT_IDS


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model_type": "gpt2"}, "model_type = 'gpt2' is not supported; it can be llama"),
        ({"hidden_act": "gelu"}, "hidden_act = 'gelu' is not supported"),
        ({"rope_scaling": {"type": "yarn"}}, "rope_type = 'yarn' is not supported"),
        ({"rope_parameters": {"rope_type": "dynamic"}}, "rope_type = 'dynamic' is not supported"),
        ({"quantization_config": {"bits": 4}}, "quantization_config = .* is not supported"),
        ({"vocab_size": None}, "does not give vocab_size"),
        ({"num_key_value_heads": 4}, "6 heads cannot share 4"),
        ({"intermediate_size": 64}, r"gate_proj.weight has the shape \(136, 88\)"),
        ({"num_hidden_layers": 3}, "lack model.layers.2"),
        ({"max_position_embeddings": 35}, "4 tokens and 32 more pass the model's context of 35"),
        ({"model_type": "mistral", "sliding_window": 16}, "context of 16"),
    ],
)
def test_settings_are_refused_by_name(settings, message, run, tmp_path):
    with pytest.raises(SystemExit, match=message):
        run(made_up.save(tmp_path, **settings))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("model.layers.0.self_attn.q_norm.weight", np.ones(24, np.float32), "q_norm.* is no part"),
        ("model.norm.weight", np.ones(made_up.WIDTH, np.int8), "model.norm.weight is I8"),
    ],
)
def test_tensors_are_refused_by_name(name, value, message, run, tmp_path):
    with pytest.raises(SystemExit, match=message):
        run(made_up.save(tmp_path, made_up.make_weights() | {name: value}))


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_or_missing_file_is_named(file, run, tmp_path):
    path = made_up.save(tmp_path) / file
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(SystemExit, match=f"cannot read .*{file}"):
        run(tmp_path)
    path.unlink()
    with pytest.raises(SystemExit, match=f"{file} is missing"):
        run(tmp_path)


def test_an_empty_prompt(run, tmp_path):
    with pytest.raises(SystemExit, match="the prompt is empty"):
        run(made_up.save(tmp_path), prompt="")


def failure_of(tmp_path, *words, **environment):
    command = [sys.executable, generate.__file__, "--prompt", "a", *words]
    hub = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_TOKEN": ""}
    done = subprocess.run(
        command, env=os.environ | hub | environment, capture_output=True, text=True
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def test_no_network(tmp_path):
    assert "give --model a folder" in failure_of(tmp_path, HF_HUB_OFFLINE="1")


@pytest.mark.parametrize(
    ("code", "advice"), [("RepoNotFound", "check the name"), ("GatedRepo", "gated")]
)
def test_a_model_that_the_hub_does_not_give(code, advice, tmp_path):
    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(404 if code == "RepoNotFound" else 403)
            self.send_header("X-Error-Code", code)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        settings = {"HF_ENDPOINT": address, "HF_HUB_OFFLINE": "0", "no_proxy": "127.0.0.1"}
        try:
            assert advice in failure_of(tmp_path, "--model", "some/model", **settings)
        finally:
            server.shutdown()


def test_a_missing_library(tmp_path):
    (tmp_path / "tokenizers.py").write_text("raise ModuleNotFoundError(name='tokenizers')")
    message = failure_of(tmp_path, PYTHONPATH=str(tmp_path))
    assert "'tokenizers' is missing" in message and "pip install" in message
