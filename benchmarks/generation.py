"""The language model of examples/: modelled time on both chips, and `cpu` beside PyTorch."""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import checkpoint
import llama
import tilewright as tw
from _measure import BUILD, print_table, torch_python
from calibration import A2, A5, constants_of
from native import PEER_SETTINGS

#: No time depends on which words these are.
PROMPT = list(range(1000, 1064))
TOKENS = 32


def weight_bytes(model: llama.Model) -> int:
    """Those that each token needs: all but an embedding that is not tied."""
    arrays = [model.final_gain, model.unembedding.weight]
    for layer in model.layers:
        arrays += [layer.attention_gain, layer.mlp_gain]
        arrays += [by.weight for by in (layer.qkv, layer.output, layer.gate, layer.up, layer.down)]
    return sum(array.nbytes for array in arrays)


def profile_step(text: llama.Text, ids: Sequence[int]) -> list[dict[str, Any]]:
    with tw.profile() as profile:
        text.extend(ids)
    return profile.reports


def print_modelled(model: llama.Model) -> None:
    steps, kernels = [], {}
    for chip in (A2, A5):
        tw.set_target(chip)
        text = llama.Text(model, len(PROMPT) + 1)
        floor = weight_bytes(model) / constants_of(chip)["globalTerabytes"] / 1e6
        for name, ids in [(f"a prompt of {len(PROMPT)} tokens", PROMPT), ("the next token", [0])]:
            reports = profile_step(text, ids)
            total = sum(report["microseconds"] for report in reports)
            steps.append([name, chip, f"{total:.0f}", f"{floor:.0f}", f"{total / floor:.1f}"])
        kernels[chip] = reports
    print_table(
        "The language model on Ascend",
        f"Modelled times of {checkpoint.DEFAULT_MODEL} in bf16, beside the time to read its "
        f"{weight_bytes(model) / 1e6:.0f} MB of weights once at the model's rate of global memory.",
        ["Step", "Chip", "Modelled µs", "Weights once, µs", "Ratio"],
        steps,
    )

    def cell(chip: str, kernel: str) -> str:
        return f"{sum(r['microseconds'] for r in kernels[chip] if r['kernel'] == kernel):.0f}"

    launches = Counter(report["kernel"] for report in kernels[A2])
    print_table(
        "Where a token's time goes",
        "Modelled µs, over all launches of each kernel.",
        ["Kernel", "Launches", A2, A5],
        [[f"`{name}`", str(n), cell(A2, name), cell(A5, name)] for name, n in launches.items()],
    )


def print_cpu() -> None:
    python = torch_python()
    if python is None:
        print("PyTorch is missing, so the cpu table is left out: run scripts/install-pytorch.\n")
        return
    search = os.pathsep.join([str(BUILD / "python"), os.environ.get("PYTHONPATH", "")])
    # Freezing lets torch.compile take the weights for constants.
    settings = PEER_SETTINGS | {"TORCHINDUCTOR_FREEZING": "1", "PYTHONPATH": search}
    environment = os.environ | settings
    script = Path(__file__).with_name("_generation_cpu.py")
    timed = json.loads(subprocess.check_output([python, script], env=environment))
    seconds = timed["seconds"]
    peer = min(token for name, (_, token) in seconds.items() if name.startswith("PyTorch"))
    print_table(
        "The language model on cpu",
        f"{TOKENS} tokens after a prompt of {len(PROMPT)}, on {timed['threads']} threads: the "
        "median token of the best of 3 texts. Speed is against PyTorch's fastest form.",
        ["Form", "Prompt, ms", "Tokens a second", "Speed"],
        [
            [name, f"{prompt * 1e3:.0f}", f"{1 / token:.1f}", f"{peer / token:.2f}"]
            for name, (prompt, token) in seconds.items()
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["ascend", "cpu"])
    only = parser.parse_args().only
    try:
        folder = checkpoint.find(checkpoint.DEFAULT_MODEL)
    except checkpoint.ModelError as error:
        sys.exit(f"error: {error}")
    if only != "cpu":
        print_modelled(checkpoint.load(folder))
    if only != "ascend":
        print_cpu()


if __name__ == "__main__":
    main()
