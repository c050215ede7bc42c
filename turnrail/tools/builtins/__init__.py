"""The built-in tools. Each factory returns a `Tool`; `tool(made, ...)` changes its contract."""

from turnrail.tools.builtins.clock import current_time
from turnrail.tools.builtins.command import run_command
from turnrail.tools.builtins.devices import device_control
from turnrail.tools.builtins.fetching import fetch_url
from turnrail.tools.builtins.forecast import weather
from turnrail.tools.builtins.searching import DuckDuckGo, SearchProvider, SearxNG, web_search
from turnrail.tools.builtins.topics import remote_topic

__all__ = [
    "DuckDuckGo",
    "SearchProvider",
    "SearxNG",
    "current_time",
    "device_control",
    "fetch_url",
    "remote_topic",
    "run_command",
    "weather",
    "web_search",
]
