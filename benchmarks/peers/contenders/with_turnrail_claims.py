"""Turnrail with the model's claim check too, which makes two more model calls than any peer."""

from functools import partial

from benchmarks.peers.contenders import with_turnrail

open_agent = partial(with_turnrail.open_agent, claims="model")
