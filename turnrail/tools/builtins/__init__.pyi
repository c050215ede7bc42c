from .clock import current_time
from .command import run_command
from .devices import device_control
from .fetching import fetch_url
from .forecast import weather
from .searching import DuckDuckGo, SearchProvider, SearxNG, web_search
from .topics import remote_topic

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
