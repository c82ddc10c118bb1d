"""Continues a prompt with a Llama-style language model, every tensor op of which is a kernel."""

import argparse
import contextlib
import os
import signal
import statistics
import sys
import time
from collections.abc import Iterator

import llama
import tilewright as tw

try:
    import checkpoint
    from vocabulary import Vocabulary
except ModuleNotFoundError as missing:
    sys.exit(
        f"error: the package '{missing.name}' is missing. Install what this example needs:\n"
        f"  {sys.executable} -m pip install huggingface_hub safetensors tokenizers"
    )


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is no positive whole number")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--target", default="cpu", metavar="T", help="cpu (the default), sme, or an Ascend chip")
    add("--prompt", required=True, metavar="TEXT", help="the text to continue")
    add("--tokens", type=positive, default=32, metavar="N", help="the most to add; by default 32")
    add(
        "--model",
        default=checkpoint.DEFAULT_MODEL,
        metavar="NAME_OR_FOLDER",
        help="a name on huggingface.co, or a folder; by default %(default)s",
    )
    add("--dtype", choices=checkpoint.DTYPES, default="bf16", help="of weights and activations")
    add("--layers", type=positive, metavar="N", help="run only the first N, which gives nonsense")
    add("--temperature", type=float, default=0, metavar="T", help="0, the default, never samples")
    add("--top-k", type=positive, default=50, metavar="K", help="sample the K likeliest; 50")
    add("--top-p", type=float, default=1, metavar="P", help="of those, the first share P; 1")
    add("--seed", type=int, default=0, metavar="N", help="of the samples; by default 0")
    arguments = parser.parse_args()
    if not 0 <= arguments.temperature <= 1e6:
        parser.error("--temperature must lie between 0 and 1000000")
    if not 0 < arguments.top_p <= 1:
        parser.error("--top-p must be above 0, and at most 1")
    if not 0 <= arguments.seed < 2**63:
        parser.error("--seed must not be negative, and must be below 2**63")
    try:
        tw.set_target(arguments.target)
        arguments.prompt.encode()
    except UnicodeError:
        parser.error("the prompt is not text in this terminal's encoding")
    except ValueError as error:
        parser.error(str(error))
    return arguments


def check_prompt(prompt: list[int], count: int, model: llama.Model) -> None:
    if not prompt:
        raise checkpoint.ModelError("the prompt is empty; give the model some text to continue")
    if max(prompt) >= len(model.embedding):
        raise checkpoint.ModelError(
            f"the prompt has token {max(prompt)}, but the model has {len(model.embedding)} words; "
            "tokenizer.json is not this model's"
        )
    if len(prompt) + count > model.context:
        raise checkpoint.ModelError(
            f"a prompt of {len(prompt)} tokens and {count} more pass the model's context of "
            f"{model.context}; shorten the prompt, or lower --tokens"
        )


def timed(tokens: Iterator[int], is_modelled: bool, seconds: list[float]) -> Iterator[int]:
    """Passes the tokens on, and adds the time that each took to `seconds`."""
    while True:
        start = time.perf_counter()
        with tw.profile() if is_modelled else contextlib.nullcontext() as profile:
            token = next(tokens, None)
        if token is None:
            return
        seconds.append(profile.microseconds / 1e6 if profile else time.perf_counter() - start)
        yield token


def run(arguments: argparse.Namespace) -> None:
    folder = checkpoint.find(arguments.model)
    model = checkpoint.load(folder, arguments.dtype, arguments.layers)
    vocabulary = Vocabulary(folder)
    prompt = vocabulary.encode(arguments.prompt)
    check_prompt(prompt, arguments.tokens, model)

    seconds: list[float] = []
    target, is_modelled = arguments.target, arguments.target.lower().startswith("ascend")
    how = llama.Sampling(arguments.temperature, arguments.top_k, arguments.top_p, arguments.seed)
    tokens = timed(llama.generate(model, prompt, arguments.tokens, how), is_modelled, seconds)
    print(arguments.prompt, end="", flush=True)
    for piece in vocabulary.stream(prompt, (t for t in tokens if t not in model.stop_ids)):
        print(piece, end="", flush=True)
    print(flush=True)

    # The first two steps compile their kernels, which only the wall clock sees.
    if is_modelled:
        each = f", and {statistics.median(seconds[1:]) * 1e6:.0f} us a token" if seconds[1:] else ""
        report = f"{seconds[0] * 1e6:.0f} us for the prompt's {len(prompt)} tokens{each}"
        print(f"Modelled time on {target}: {report}", file=sys.stderr)
    elif target == "cpu" and seconds[2:]:
        print(f"{1 / statistics.median(seconds[2:]):.1f} tokens a second on cpu", file=sys.stderr)


def main() -> None:
    try:
        run(parse_arguments())
    except (checkpoint.ModelError, tw.CompileError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        # The reader has left, so nothing may be flushed at exit either.
        os._exit(128 + signal.SIGPIPE)
