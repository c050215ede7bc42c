"""A sentence embedding model in ONNX form, from the Hugging Face hub or a folder."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from turnrail.core.errors import ModelUnavailable
from turnrail.retrieval.segment import Array, unit
from turnrail.retrieval.settings import LOCAL

_MAX_TOKENS = 512
_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"
_FILES = ["tokenizer.json", _POOLING, *_WEIGHTS, *(f"{name}_data" for name in _WEIGHTS)]


class _Model(NamedTuple):
    tokenizer: Any
    session: Any
    unknown: int | None
    first_token: bool
    """The model sums a text up in its first token, not in the mean of all."""


class OnnxEmbedder:
    def __init__(self, name: str) -> None:
        self.name = name

    def documents(self, texts: Sequence[str]) -> Array:
        # One at a time: on a CPU, padding a batch costs more than batching saves.
        return np.stack([self._embed(self._model.tokenizer.encode(text).ids) for text in texts])

    def query(self, text: str) -> tuple[Array, float]:
        """An English model sees Chinese as unknown tokens, and finds all such texts alike."""
        ids = list(self._model.tokenizer.encode(text).ids)
        known = 1 - ids.count(self._model.unknown) / max(1, len(ids) - 2)
        return self._embed(ids), known**4

    def _embed(self, ids: Sequence[int]) -> Array:
        tokens = np.array([ids], np.int64)
        inputs = {"input_ids": tokens, "attention_mask": tokens * 0 + 1, "token_type_ids": tokens * 0}
        session = self._model.session
        states = session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})[0][0]
        if states.ndim == 2:
            states = states[0] if self._model.first_token else states.mean(axis=0)
        return unit(states)

    @cached_property
    def _model(self) -> _Model:
        try:
            return _load(_folder(self.name.removeprefix(LOCAL)))
        except Exception as error:  # The hub, the tokenizer and the runtime share no base class.
            cause = str(error).strip().partition("\n")[0][:160]
            raise ModelUnavailable(
                f"The embedder {self.name} cannot be loaded ({cause}); name a hub repository or a folder"
                " that has tokenizer.json and onnx/model.onnx."
            ) from error


def _folder(name: str) -> Path:
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    # A model that is there is used as it is: no request, and no newer revision under an old index.
    for weights in _WEIGHTS:
        if isinstance(cached := try_to_load_from_cache(name, weights), str):
            folder = Path(cached).parents[weights.count("/")]
            if (folder / "tokenizer.json").exists():
                return folder
    return Path(snapshot_download(name, allow_patterns=_FILES))


def _load(folder: Path) -> _Model:
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    weights = [folder / name for name in _WEIGHTS if (folder / name).exists()]
    if not weights:
        raise FileNotFoundError("it has no ONNX weights")
    source = (folder / "tokenizer.json").read_text("utf-8")
    tokenizer = Tokenizer.from_str(source)
    tokenizer.padding, tokenizer.truncation = None, Truncation(_MAX_TOKENS)
    described = json.loads(source)["model"]
    vocabulary = described.get("vocab")
    unknown = (
        vocabulary.get(described.get("unk_token"))
        if isinstance(vocabulary, dict)
        else described.get("unk_id")
    )
    pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).exists() else {}
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Idle threads would otherwise spin, and take a core from the rest of the turn.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(str(weights[0]), options, providers=["CPUExecutionProvider"])
    return _Model(tokenizer.compile(), session, unknown, bool(pooling.get("pooling_mode_cls_token")))
