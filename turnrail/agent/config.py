"""The agent that the command line and the server run: from flags, turnrail.toml or the user's module."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from turnrail.agent.settings import DEFAULT_FILE, ModelSettings, Settings, first_problem, read_settings
from turnrail.core.errors import ConfigError

if TYPE_CHECKING:
    from turnrail.agent.agent import Agent

DEFAULT_STORE = "turnrail.db"
_KEY_VARIABLE = "TURNRAIL_API_KEY"
_AS_GIVEN = ("store", "instructions", "skills", "memory", "locale", "prompts")


def load_agent(spec: str | None = None, config: str | None = None, **flags: Any) -> "Agent":
    """Flags replace the file's settings, and both replace the arguments of the user's own agent."""
    from turnrail.agent.agent import Agent

    settings, folder = _settings(spec, config, flags)
    arguments = _arguments(settings)
    if settings.agent is None:
        arguments.setdefault("store", folder / DEFAULT_STORE)
        return Agent(**arguments)
    if "tools" in arguments:
        raise ConfigError(f"The tools of {settings.agent} are set in its code; add these there.")
    from turnrail.agent.importing import import_agent

    agent = import_agent(settings.agent, Path() if spec else folder)
    return agent.variant(**arguments) if arguments else agent


def store_url(spec: str | None = None, config: str | None = None, **flags: Any) -> str:
    """Where that agent keeps its turns. The user's module is imported only if nothing else says."""
    settings, folder = _settings(spec, config, flags)
    if settings.store is None and settings.agent is not None:
        return load_agent(spec, config).store.url
    return settings.store or str(folder / DEFAULT_STORE)


def config_file(spec: str | None = None, config: str | None = None) -> str | None:
    """An agent that is named outright takes no settings from a file that merely lies nearby."""
    return config or (DEFAULT_FILE if not spec and os.path.exists(DEFAULT_FILE) else None)


def _settings(spec: str | None, config: str | None, flags: dict[str, Any]) -> tuple[Settings, Path]:
    """With the folder of their file."""
    file = config_file(spec, config)
    settings = read_settings(file) if file else Settings.model_construct()
    given = {name: value for name, value in {**flags, "agent": spec}.items() if value}
    name, base_url = given.pop("model", None), given.pop("base_url", None)
    if name or base_url:
        given["model"] = _model_with(settings.model or ModelSettings(), name, base_url)
    return settings.but(**given), Path(file or "").parent


def _model_with(model: ModelSettings, name: str | None, base_url: str | None) -> ModelSettings:
    if name and name.startswith("local:"):
        return ModelSettings(name=name, base_url=base_url)
    if base_url and base_url != model.base_url:
        # The file's key is for the file's endpoint.
        return ModelSettings(name=name or model.name, base_url=base_url)
    return model.but(name=name or model.name)


def _arguments(settings: Settings) -> dict[str, Any]:
    """Those of `Agent` that the settings give."""
    from turnrail.audit.auditor import Auditor
    from turnrail.core.setup import Limits

    arguments = {name: value for name in _AS_GIVEN if (value := getattr(settings, name)) is not None}
    if settings.model:
        arguments["model"] = _model(settings.model)
    if settings.docs or settings.index:
        arguments["knowledge"] = _knowledge(settings)
    if tools := _tools(settings):
        arguments["tools"] = tools
    if settings.claims:
        arguments["auditor"] = Auditor(claims=settings.claims)
    if settings.limits is not None:
        try:
            arguments["limits"] = Limits.model_validate(settings.limits)
        except ValidationError as error:
            raise ConfigError(f"In [limits], {first_problem(error)}") from None
    return arguments


def _model(model: ModelSettings) -> Any:
    from turnrail.models.model import Model

    if model.name is None:
        raise ConfigError("The endpoint needs a model's name; give --model, or name in [model].")
    if model.name.startswith("local:"):
        if model != ModelSettings(name=model.name):
            raise ConfigError(f"{model.name} runs on this machine; give it no other model setting.")
        return model.name
    key = os.environ.get(model.api_key_env or _KEY_VARIABLE) or None
    if model.api_key_env and key is None:
        raise ConfigError(
            "The variable that model.api_key_env names is not set; export the key under that name."
        )
    return Model(api_key=key, **model.model_dump(exclude={"api_key_env"}, exclude_none=True))


def _knowledge(settings: Settings) -> Any:
    from turnrail.retrieval.knowledge import Knowledge

    if settings.index and not settings.docs and not os.path.isdir(settings.index):
        raise ConfigError(f"There is no index at {settings.index}; check the path, or run `turnrail ingest`.")
    return Knowledge(*settings.docs, **settings.knowledge_options)


def _tools(settings: Settings) -> list[Any]:
    from turnrail.tools.mcp.config import mcp_servers

    tools: list[Any] = [name for name in settings.tools if name not in settings.builtins]
    for name, options in settings.builtins.items():
        with _wrong_types_in(f"builtins.{name}"):
            tools.append(_built_in(name, options))
    for server, entry in settings.mcp_servers.items():
        with _wrong_types_in(f"mcpServers.{server}"):
            tools += mcp_servers({"mcpServers": {server: entry}})
    return tools


@contextmanager
def _wrong_types_in(table: str) -> Iterator[None]:
    """These tables go as they are to typed Python functions, which no type checker has seen called."""
    try:
        yield
    except (TypeError, AttributeError, ValueError) as error:
        raise ConfigError(f"[{table}] has an unknown key or a value of the wrong type: {error}.") from None


def _built_in(name: str, options: dict[str, Any]) -> Any:
    from turnrail.tools import builtins

    match name, options:
        case "run_command", _:
            return builtins.run_command(**options)
        case "web_search", {"searxng": str(url)} if len(options) == 1:
            return builtins.web_search(builtins.SearxNG(url))
        case "web_search", {"duckduckgo": True} if len(options) == 1:
            return builtins.web_search(builtins.DuckDuckGo())
    raise ConfigError('[builtins.web_search] takes either searxng = "URL" or duckduckgo = true.')
