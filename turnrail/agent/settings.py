"""turnrail.toml."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo

from turnrail.core.errors import ConfigError
from turnrail.core.record import Record

DEFAULT_FILE = "turnrail.toml"
_MAX_BYTES = 1_000_000


def _located(value: str, info: ValidationInfo) -> str:
    """A path in the file is relative to the file."""
    if "://" in value or value == ":memory:":
        return value
    return os.path.join(info.context or "", os.path.expanduser(value))


def _run_beside_file(table: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
    """So that a server's relative arguments mean the same from any folder."""
    cwd = table.get("cwd", ".")
    if "command" not in table or not isinstance(cwd, str) or cwd.startswith("$"):
        return table
    return table | {"cwd": _located(cwd, info)}


_listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Location = Annotated[str, Field(min_length=1), AfterValidator(_located)]


class _Table(Record):
    model_config = ConfigDict(extra="forbid", strict=True)


class ModelSettings(_Table):
    name: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    api_version: str | None = None
    context_window: int | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    timeout: float | None = None
    native_tools: bool | None = None
    can_judge: bool | None = None


class Settings(_Table):
    """None leaves a setting to the agent."""

    agent: str | None = None
    store: Location | None = None
    model: (
        Annotated[
            ModelSettings, BeforeValidator(lambda value: {"name": value} if isinstance(value, str) else value)
        ]
        | None
    ) = None
    instructions: str | None = None
    docs: Annotated[list[Location], _listed] = []
    index: Location | None = None
    mode: str | None = None
    embedder: str | None = None
    chroma: str | None = None
    tools: Annotated[list[str], _listed] = []
    builtins: dict[Literal["web_search", "run_command"], dict[str, Any]] = {}
    mcp_servers: dict[str, Annotated[dict[str, Any], AfterValidator(_run_beside_file)]] = Field(
        default={}, alias="mcpServers"
    )
    skills: Annotated[list[Location], _listed] | None = None
    memory: bool | None = None
    claims: Literal["model", "lexical", "off"] | None = None
    locale: str | None = None
    prompts: Location | None = None
    limits: dict[str, Any] | None = None

    @property
    def knowledge_options(self) -> dict[str, Any]:
        return {"index": self.index, "mode": self.mode, "embedder": self.embedder, "chroma": self.chroma}


def read_settings(path: str | os.PathLike[str]) -> Settings:
    try:
        if os.path.getsize(path) > _MAX_BYTES:
            raise ConfigError(f"{path} is over {_MAX_BYTES:,} bytes; is it the right file?")
        table = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}; check the path.") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid TOML: {error}.") from None
    try:
        return Settings.model_validate(table, context=os.path.dirname(path))
    except ValidationError as error:
        raise ConfigError(f"{path}: {first_problem(error)}") from None


def first_problem(error: ValidationError) -> str:
    """Names the setting and never its value, which may be a secret."""
    from difflib import get_close_matches

    problem = error.errors()[0]
    place = [str(part) for part in problem["loc"]]
    name = ".".join(place)
    if problem["type"] != "extra_forbidden":
        return f"{name}: {problem['msg']}."
    if place[-1] == "api_key":
        return (
            "a key does not belong in a file; set TURNRAIL_API_KEY, or name a variable in model.api_key_env."
        )
    known = [field.alias or key for key, field in Settings.model_fields.items()]
    known += [f"model.{key}" for key in ModelSettings.model_fields]
    if place[-1] in known:
        return f"{place[-1]} must stand above the first [table]."
    close = get_close_matches(name, known, n=1)
    return f"there is no setting {name}; {f'did you mean {close[0]}?' if close else 'remove it.'}"
