"""Writes the tiny model and the reference vectors beside this file, with sentence-transformers.

Run it in a venv of its own, since the project has no PyTorch: `python tests/models/make_references.py`.
"""

import json
import string
import tempfile
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from transformers import BertConfig, BertModel, BertTokenizer

HERE = Path(__file__).parent
GRANITE = "ibm-granite/granite-embedding-107m-multilingual"
TEXTS = [
    "What is your main programming language?",
    "Où habitez-vous, et seriez-vous prêt à déménager ?",
    "来年は転職を考えています。Ｒｕｓｔも好きです。",
    "Why we picked Kafka › Replay\n\nWe  replay a day of events with `kafka-console-consumer --from-beginning`.",
    "C++ 🦀 𓀀 naïve\tcafé",
    "",
    " ".join(f"Step {number} moves the ledger to another queue." for number in range(80)),
]


def make_tiny_model(folder: Path) -> None:
    """Random weights and a vocabulary of letters: it runs like a real model, and understands nothing."""
    letters = string.ascii_lowercase
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    model = BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=64, **sizes))
    for parameter in model.parameters():
        parameter.data += 0.3 * torch.randn_like(parameter)
    with tempfile.TemporaryDirectory() as plain:
        model.save_pretrained(plain)
        BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(plain)
        SentenceTransformer(plain).save(str(folder), create_model_card=False)


make_tiny_model(HERE / "tiny")
granite = SentenceTransformer(GRANITE, revision="d6cffd338414d6a1c1f5decfad5fec62eebc90d5").float()
granite.max_seq_length = 256
for name, model in {"tiny": SentenceTransformer(str(HERE / "tiny")), "granite": granite}.items():
    np.save(HERE / f"{name}.npy", model.encode(TEXTS, normalize_embeddings=True))
(HERE / "texts.json").write_text(json.dumps(TEXTS, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
