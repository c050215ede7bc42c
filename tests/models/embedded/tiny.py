"""A real Llama model, small enough to make in a test, whose next token depends on the last one alone."""

import json
import math

import ml_dtypes
import numpy as np
from gguf.vocab import bytes_to_unicode
from safetensors.numpy import save_file

WIDTH = 320
SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
CALL = 'tool_call>[{"name":"ping","arguments":{}}]</tool_call>'
TOKENS = [*SPECIAL, *bytes_to_unicode().values(), "ab", "Hello.", CALL]
CHAT = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}{{ calls }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)
CHAT_WITH_TOOLS = (
    "{% if tools %}<|im_start|>system\n{{ tools | tojson }}<|im_end|>\n{% endif %}"
    + CHAT.replace(
        "{{ calls }}",
        "{% for c in m.tool_calls or [] %}<tool_call>\n{{ c.function | tojson }}\n</tool_call>{% endfor %}",
    )
)


def write_tiny_model(folder, *, call_chance=0.01, template=CHAT, model_type="llama"):
    """It says "Hello.", or calls `ping` with the given chance."""
    folder.mkdir(parents=True)
    config = {
        "model_type": model_type,
        "vocab_size": len(TOKENS),
        "hidden_size": WIDTH,
        "intermediate_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 5,
        "num_key_value_heads": 5,
        "max_position_embeddings": 4096,
        "rms_norm_eps": 1e-9,
        "rope_theta": 10_000,
        "eos_token_id": 2,
    }
    tokenizer = {
        "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
        "added_tokens": [{"id": n, "content": token} for n, token in enumerate(SPECIAL)],
        "model": {"vocab": {token: n for n, token in enumerate(TOKENS)}, "merges": ["a b"]},
    }
    files = {"config": config, "tokenizer": tokenizer, "tokenizer_config": {"chat_template": template}}
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    save_file(_tensors(call_chance), folder / "model.safetensors")
    return folder


def _tensors(call_chance):
    at = TOKENS.index
    logits = np.zeros((len(TOKENS), WIDTH))  # by next token, then by last token
    logits[at("<|im_end|>")] = -1
    logits[at("Hello."), at("Ċ")] = 16
    logits[at("<"), at("Ċ")] = 16 + math.log(call_chance / (1 - call_chance))
    logits[at(CALL), at("<")] = 16
    logits[at("<|im_end|>"), [at("Hello."), at("."), at(CALL)]] = 16
    layer = {
        **{f"self_attn.{name}_proj": np.zeros((WIDTH, WIDTH)) for name in "qkvo"},
        **{f"mlp.{name}_proj": np.zeros((32, WIDTH)) for name in ("gate", "up")},
        "mlp.down_proj": np.zeros((WIDTH, 32)),
        "input_layernorm": np.ones(WIDTH),
        "post_attention_layernorm": np.ones(WIDTH),
    }
    tensors = {
        "model.embed_tokens": np.eye(len(TOKENS), WIDTH),
        **{f"model.layers.0.{name}": weights for name, weights in layer.items()},
        "model.norm": np.full(WIDTH, WIDTH**-0.5),
        "lm_head": logits,
    }
    return {f"{name}.weight": weights.astype(ml_dtypes.bfloat16) for name, weights in tensors.items()}
