"""What `model=` may be."""

from importlib import import_module
from typing import Any, cast

from turnrail.core.errors import ConfigError
from turnrail.core.instances import is_instance
from turnrail.core.messages import ChatModel

_LOCAL = "local:"


def resolve_model(value: Any) -> ChatModel:
    """None and `local:...` give the embedded model, and a LangChain chat model its adapter."""
    if value is None or (isinstance(value, str) and value.startswith(_LOCAL)):
        # Imported by name, because the embedded model is built on `Model`, which resolves its fallback.
        embedded = import_module("turnrail.models.embedded").EmbeddedModel
        return cast(ChatModel, embedded((value or "").removeprefix(_LOCAL) or None))
    if isinstance(value, str):
        raise ConfigError(
            f"model={value!r} names no endpoint; use Model({value!r}, base_url=...) or 'local:<hub id>'."
        )
    if not isinstance(value, type) and hasattr(value, "complete") and hasattr(value, "capabilities"):
        return cast(ChatModel, value)
    chat = getattr(value, "bound", value)
    if is_instance(chat, "langchain_core.language_models.chat_models", "BaseChatModel"):
        from turnrail.models.adapter import LangChainModel

        return LangChainModel(value)
    raise ConfigError(
        f"A {type(value).__name__} is not a model; give a Model, 'local:<hub id>' or a LangChain chat model."
    )
