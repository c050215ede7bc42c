"""Stand-ins for a model, to test an agent with no provider."""

from turnrail.testing.model import ScriptedModel
from turnrail.testing.script import call
from turnrail.testing.server import ScriptedServer
from turnrail.testing.wire import Raw, chunk, sse

__all__ = ["Raw", "ScriptedModel", "ScriptedServer", "call", "chunk", "sse"]
