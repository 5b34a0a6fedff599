"""Cuts a text into the tokens that the local model knows."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

SENTENCEPIECE_FILE = "sentencepiece.bpe.model"
_START, _END, _UNKNOWN = 0, 2, 3  # XLM-RoBERTa's numbers; those of other pieces are SentencePiece's plus one

Tokenize = Callable[[str], list[int]]


def read_tokenizer(folder: Path, architecture: str, most_tokens: int) -> Tokenize:
    """Return a function that cuts a text into at most `most_tokens` tokens, start and end marks included."""
    # XLM-RoBERTa's 250,000 pieces take 60 MB in sentencepiece, and 300 MB in tokenizers.
    if architecture == "xlm-roberta" and (folder / SENTENCEPIECE_FILE).exists():
        return _read_sentencepiece(folder / SENTENCEPIECE_FILE, most_tokens)
    return _read_tokenizer_json(folder / "tokenizer.json", most_tokens)


def _read_sentencepiece(path: Path, most_tokens: int) -> Tokenize:
    from sentencepiece import SentencePieceProcessor

    processor = SentencePieceProcessor(model_file=str(path))

    def tokenize(text: str) -> list[int]:
        pieces = processor.encode(text)[: most_tokens - 2]
        return [_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces), _END]

    return tokenize


def _read_tokenizer_json(path: Path, most_tokens: int) -> Tokenize:
    import tokenizers

    tokenizer: Any = tokenizers.Tokenizer.from_file(str(path))
    tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(most_tokens)
    compiled = tokenizer.compile()
    return lambda text: list(compiled.encode(text).ids)
