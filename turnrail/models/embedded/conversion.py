"""Safetensors to GGUF, for the SmolLM2 family, without torch."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16, which safetensors then reads)
import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track
from safetensors import safe_open

from turnrail.core.errors import ModelUnavailable

QUANTISATIONS = ("Q4_0", "Q5_0", "Q8_0", "F16")
SETTINGS_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")
_EMBEDDINGS = ("token_embd.weight", "output.weight")
_ROWS_AT_ONCE = 1024


def check_convertible(folder: Path, name: str) -> None:
    """Needs only `SETTINGS_FILES`, so a model is refused before its weights are fetched."""
    config, tokenizer, settings = (_read(folder / file) for file in SETTINGS_FILES)
    splitters = [each["type"] for each in (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", ())]
    is_plain_llama = config.get("model_type") == "llama" and not config.get("rope_scaling")
    if not is_plain_llama or splitters != ["Digits", "ByteLevel"]:
        raise ModelUnavailable(
            f"Only SmolLM2 models are converted from safetensors; name a GGUF build of {name}."
        )
    if not settings.get("chat_template"):
        raise ModelUnavailable(f"{name} has no chat template; name an instruction-tuned model.")


def convert(folder: Path, target: Path, quantisation: str) -> None:
    config = _read(folder / "config.json")
    writer = gguf.GGUFWriter(target, "llama")
    try:
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
        _add_shape(writer, config)
        _add_tokenizer(writer, folder, config)
        for name, weights in _tensors(folder, config):
            if weights.ndim == 1:
                writer.add_tensor(name, weights.astype(np.float32))
                continue
            # The embeddings also pick each output token, so they suffer most from few bits.
            is_delicate = name in _EMBEDDINGS and quantisation != "F16"
            kind = gguf.GGMLQuantizationType["Q8_0" if is_delicate else quantisation]
            writer.add_tensor(name, _quantised(weights, kind), raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _read(folder / "tokenizer.json")
    added = {each["id"]: each for each in tokenizer["added_tokens"]}
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    tokens.update({number: each["content"] for number, each in added.items()})
    numbers = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens.get(number, f"[PAD{number}]") for number in numbers])
    writer.add_token_types([gguf.TokenType.CONTROL if n in added else gguf.TokenType.NORMAL for n in numbers])
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def _tensors(folder: Path, config: dict[str, Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    console = Console(stderr=True, quiet=not sys.stderr.isatty())
    for path in sorted(folder.glob("*.safetensors")):
        with safe_open(path, framework="numpy") as file:
            for key in track(file.keys(), description="Converting", console=console):
                weights = file.get_tensor(key)
                if count := heads.get(key.split(".")[-2]):
                    # Transformers keeps the two halves of each rotary pair apart; llama.cpp, side by side.
                    weights = (
                        weights.reshape(count, 2, -1, weights.shape[-1]).swapaxes(1, 2).reshape(weights.shape)
                    )
                name = names.get_name(key, try_suffixes=(".weight",))
                if name is None:
                    raise ValueError(f"unknown tensor {key}")
                yield name, weights


def _quantised(weights: NDArray[Any], kind: gguf.GGMLQuantizationType) -> NDArray[Any]:
    slices = (weights[start : start + _ROWS_AT_ONCE] for start in range(0, len(weights), _ROWS_AT_ONCE))
    return np.concatenate([gguf.quantize(rows.astype(np.float32), kind) for rows in slices])
