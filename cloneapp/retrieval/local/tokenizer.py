"""Cuts a text into the tokens that the local model knows."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

SENTENCEPIECE_FILE = "sentencepiece.bpe.model"
_START, _END, _UNKNOWN = 0, 2, 3  # XLM-RoBERTa's numbers; those of other pieces are SentencePiece's plus one

Tokenize = Callable[[str], list[int]]


def read_tokenizer(folder: Path, architecture: str, most_tokens: int) -> Tokenize:
    """A function from a text to at most `most_tokens` tokens, with the marks of its start and end."""
    # XLM-RoBERTa's 250,000 pieces take 60 MB in sentencepiece, and 300 MB in tokenizers.
    if architecture == "xlm-roberta" and (folder / SENTENCEPIECE_FILE).exists():
        return _from_sentencepiece(folder / SENTENCEPIECE_FILE, most_tokens)
    return _from_json(folder / "tokenizer.json", most_tokens)


def _from_sentencepiece(path: Path, most_tokens: int) -> Tokenize:
    from sentencepiece import SentencePieceProcessor

    processor = SentencePieceProcessor(model_file=str(path))

    def tokenize(text: str) -> list[int]:
        pieces = processor.encode(text)[: most_tokens - 2]
        return [_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces), _END]

    return tokenize


def _from_json(path: Path, most_tokens: int) -> Tokenize:
    import tokenizers

    tokenizer: Any = tokenizers.Tokenizer.from_file(str(path))
    if tokenizers.__version__.startswith("0."):  # the `local` extra's fastembed holds it there
        tokenizer.no_padding()
        tokenizer.enable_truncation(most_tokens)
    else:
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(most_tokens)
        tokenizer = tokenizer.compile()
    return lambda text: list(tokenizer.encode(text).ids)
