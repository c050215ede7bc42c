"""The graph that Aegra serves."""

from aegra_api.core.auth_middleware import get_auth_instance
from agent import agent

from turnrail.server import serve

# When auth.py does not load, Aegra logs it and lets everybody in as one anonymous user.
if get_auth_instance() is None:
    raise RuntimeError("Authentication did not load, so nothing is served; check `auth` in graphs.json.")

graph = serve(agent)
