"""Turns text into token ids, and ids back into text as they come."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import tokenizers
from checkpoint import ModelError, read_json


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        file = folder / "tokenizer.json"
        # A tokenizer that was saved after training may cut or pad what it encodes.
        settings = read_json(file) | {"truncation": None, "padding": None}
        try:
            loaded: Any = tokenizers.Tokenizer.from_str(json.dumps(settings))
            # From version 1 there is this second step; `transformers` keeps its users below that.
            self.tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded
        except Exception as error:  # Before version 1 the library raises nothing narrower.
            raise ModelError(f"cannot read {file}: {error}") from None

    def encode(self, text: str) -> list[int]:
        return list(map(int, self.tokenizer.encode(text).ids))

    def decode(self, ids: Sequence[int]) -> str:
        return str(self.tokenizer.decode(ids, skip_special_tokens=True))

    def stream(self, prompt: Sequence[int], tokens: Iterable[int]) -> Iterator[str]:
        """The text that the tokens add to the prompt, in whole characters."""
        ids = list(prompt)
        text = self.decode(ids)
        shown = len(text)
        for token in tokens:
            ids.append(token)
            text = self.decode(ids)
            # The first bytes of a character decode as replacement marks until the rest has come.
            settled = len(text.rstrip("\N{REPLACEMENT CHARACTER}"))
            yield text[shown:settled]
            shown = max(shown, settled)
        yield text[shown:]
