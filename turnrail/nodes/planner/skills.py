"""Skills, given in code or as folders that hold a SKILL.md."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from turnrail.core.errors import ConfigError
from turnrail.core.plan import Skill
from turnrail.nodes.planner.names import unknown_name

SkillEntry = Skill | str | os.PathLike[str]

_FILE = "SKILL.md"
_MAX_BYTES = 1_000_000
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_TOOL_FIELDS = {"allows": ("allowed-tools", "allows"), "requires": ("required-tools", "requires")}
_KEYS = {"name", "description", "examples", *(key for keys in _TOOL_FIELDS.values() for key in keys)}


def load_skills(entries: SkillEntry | Iterable[SkillEntry]) -> tuple[Skill, ...]:
    """An entry is a `Skill`, a SKILL.md, its folder, or a folder of such folders."""
    skills: dict[str, Skill] = {}
    for entry in [entries] if isinstance(entries, Skill | str | os.PathLike) else entries:
        for skill in _skills_of(entry):
            if skills.setdefault(skill.name, skill) != skill:
                raise ConfigError(f"Two skills are named {skill.name!r}; rename one.")
    return tuple(skills.values())


def check_skills(skills: Iterable[Skill], tools: Collection[str]) -> None:
    """Refuse a skill that names a tool which the agent lacks."""
    for skill in skills:
        if problem := unknown_name("tool", (*skill.allows, *skill.requires), tools):
            raise ConfigError(f"Skill {skill.name!r}: {problem}")


def _skills_of(entry: object) -> Iterator[Skill]:
    if isinstance(entry, Skill):
        yield entry
        return
    if not isinstance(entry, str | os.PathLike):
        raise ConfigError(f"skills= takes Skill objects and paths, not a {type(entry).__name__}.")
    path = Path(entry).expanduser()
    files = [path] if path.is_file() else [*path.glob(_FILE)] or sorted(path.glob(f"*/{_FILE}"))
    if not files:
        raise ConfigError(f"No {_FILE} is in {path} or the folders directly under it; check the path.")
    yield from map(_read, files)


def _read(path: Path) -> Skill:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ConfigError(f"{path} is over {_MAX_BYTES:,} bytes; move reference text into knowledge.")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    parts = _FRONT_MATTER.match(text)
    if parts is None:
        raise ConfigError(f"{path} must begin with its name and description between two --- lines.")
    head = _front_matter(parts[1], path)
    try:
        return Skill(
            name=head.get("name") or path.resolve().parent.name,
            description=head.get("description", ""),
            instructions=parts[2].strip(),
            examples=head.get("examples") or (),
            **{field: _tool_names(head, keys) for field, keys in _TOOL_FIELDS.items()},
        )
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None


def _front_matter(source: str, path: Path) -> dict[str, Any]:
    import yaml

    try:
        # The base loader keeps every scalar as text, so a skill may be named `no` or `2024`.
        head = yaml.load(source, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 2}" if mark else ""
        cause = getattr(error, "problem", None) or getattr(error, "reason", "nested too deeply")
        raise ConfigError(
            f"{path}{where}: not valid YAML ({cause}); retype it, with values in quotes."
        ) from None
    if not isinstance(head, dict):
        raise ConfigError(f"{path}: the part between the --- lines must be `key: value` lines.")
    fields = {key.lower().replace("_", "-"): value for key, value in head.items()}
    # Other programs keep keys of their own here, so only a near miss of ours is an error.
    for key in fields.keys() - _KEYS:
        if close := get_close_matches(key, _KEYS, n=1, cutoff=0.9):
            raise ConfigError(f"{path}: there is no key {key}; did you mean {close[0]}?")
    return fields


def _tool_names(head: dict[str, Any], keys: tuple[str, ...]) -> Any:
    """A YAML list, or one line of names between spaces or commas."""
    value = next((head[key] for key in keys if key in head), "")
    return value.replace(",", " ").split() if isinstance(value, str) else value
