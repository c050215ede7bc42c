"""Stand-ins for a model, to test an agent with no provider."""

from turnrail.core.errors import Fault
from turnrail.core.messages import ModelRequest, Reply
from turnrail.testing.model import ScriptedModel
from turnrail.testing.script import call
from turnrail.testing.server import ScriptedServer
from turnrail.testing.wire import Raw, chunk, sse

__all__ = ["Fault", "ModelRequest", "Raw", "Reply", "ScriptedModel", "ScriptedServer", "call", "chunk", "sse"]
