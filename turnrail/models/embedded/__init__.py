"""The embedded model: llama.cpp on this machine, with weights from the Hugging Face hub."""

from turnrail.models.embedded.model import EmbeddedModel

__all__ = ["EmbeddedModel"]
