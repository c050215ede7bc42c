"""Up to three layers that read a message before the model answers it, cheapest first."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from turnrail.core.errors import CANCELLED, ConfigError, Fault
from turnrail.core.messages import ChatModel
from turnrail.core.plan import Route
from turnrail.core.session import Exchange
from turnrail.core.setup import Setup
from turnrail.core.turn import Request
from turnrail.nodes.planner.by_embedder import EmbedderLayer
from turnrail.nodes.planner.by_model import ask_for_route
from turnrail.nodes.planner.projection import Routing, project

if TYPE_CHECKING:
    from turnrail.prompts.asking import Asker

Rules = Callable[[Routing], Route | Awaitable[Route | None] | None]
"""The host's own reading of a message. None hands it on."""

_Layer = Callable[[Routing], Awaitable[Route | None]]

_log = logging.getLogger("turnrail")

# The embedder's confidence is a cosine; the others state their own.
_THRESHOLDS = {"rules": 0.8, "embedder": 0.4, "small": 0.8, "large": 0.5}


class Router:
    """Picks a turn's intent, skills and tools. A layer that is unsure or broken hands on to the next.

    The middle layer is a `small` model or an `embedder`. `large=True` adds the agent's own model as the
    last. `thresholds` replaces the confidence that a layer needs, by its name.
    """

    def __init__(
        self,
        rules: Rules | None = None,
        *,
        small: Any = None,
        embedder: Any = None,
        large: Any = False,
        thresholds: Mapping[str, float] | None = None,
    ) -> None:
        if rules is not None and not callable(rules):
            raise ConfigError("Router(rules=) takes one function, from a Routing to a Route or None.")
        if small is not None and embedder is not None:
            raise ConfigError("A router's middle layer is small= or embedder=; give one of them.")
        self._thresholds = _checked_thresholds(thresholds or {})
        self._local: dict[str, _Layer] = {}
        if rules is not None:
            self._local["rules"] = partial(_apply_rules, rules)
        if embedder is not None:
            self._local["embedder"] = EmbedderLayer(embedder).route
        self._models: dict[str, ChatModel | None] = {}
        if small is not None:
            self._models["small"] = _model(small)
        if large:
            self._models["large"] = None if large is True else _model(large)
        if not self._local and not self._models:
            raise ConfigError("A Router needs rules=, small=, embedder= or large=; or leave router= out.")

    @property
    def models(self) -> tuple[ChatModel, ...]:
        """The router's own models, which the agent starts and stops."""
        return tuple(model for model in self._models.values() if model is not None)

    async def route(
        self,
        request: Request,
        setup: Setup,
        recent: Sequence[Exchange],
        asker_for: Callable[[ChatModel | None], "Asker"],
    ) -> Route:
        routing = project(request, setup, recent)
        layers = self._local | {
            name: partial(ask_for_route, asker_for(model)) for name, model in self._models.items()
        }
        notes: list[str] = []
        route = None
        for name, layer in layers.items():
            try:
                route = await layer(routing)
            except Exception as error:
                if isinstance(error, Fault) and error.code == CANCELLED:
                    raise
                # The message may hold a secret, so it goes only to the trace, which is redacted.
                _log.warning("The router's %s layer raised %s and handed on.", name, type(error).__name__)
                route = None
                notes.append(f"{name}: broken: {type(error).__name__}: {error}")
                continue
            if route is None:
                notes.append(f"{name}: no opinion")
            elif route.confidence >= self._thresholds[name]:
                return route.but(layer=name, notes=tuple(notes))
            else:
                notes.append(f"{name}: unsure: {route.confidence:.2f} is under {self._thresholds[name]:.2f}")
        # Only doubt that reaches the last layer is put to the user. An outage, or a message that no rule
        # matches, says nothing of what the user meant, so the model gets the turn as if unrouted.
        if route is None:
            return Route(notes=tuple(notes))
        return Route(
            intent=route.intent, confidence=route.confidence, layer=name, clarify=True, notes=tuple(notes)
        )


async def _apply_rules(rules: Rules, routing: Routing) -> Route | None:
    # A host's plain function may block, so it gets a thread.
    route = rules(routing) if inspect.iscoroutinefunction(rules) else await asyncio.to_thread(rules, routing)
    if inspect.isawaitable(route):
        route = await route
    if route is not None and not isinstance(route, Route):
        raise TypeError(f"rules must return a Route or None, not a {type(route).__name__}")
    return route


def _model(value: Any) -> ChatModel:
    from turnrail.models.resolve import resolve_model

    return resolve_model(value)


def _checked_thresholds(given: Mapping[str, float]) -> dict[str, float]:
    for name, value in given.items():
        if name not in _THRESHOLDS:
            raise ConfigError(f"A router has no layer {name!r}; choose from {', '.join(_THRESHOLDS)}.")
        if not isinstance(value, int | float) or not 0 <= value <= 1:
            raise ConfigError(f"The threshold of {name!r} is {value!r}; give a number from 0 to 1.")
    return {**_THRESHOLDS, **given}
