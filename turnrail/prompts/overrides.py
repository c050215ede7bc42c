"""Checking a user's templates and wording when they are loaded, not in the middle of a turn."""

import difflib
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from dotpromptz import DotpromptError, parse_document

from turnrail.core.errors import ConfigError, one_line
from turnrail.core.setup import PromptSources
from turnrail.prompts.template import compiled, split_roles
from turnrail.prompts.wording import PLACEHOLDER, nested

_SAMPLES = {"string": "x", "integer": 1, "number": 1.5, "boolean": True}


def overridden(ours: PromptSources, theirs: PromptSources, root: Path) -> PromptSources:
    if not theirs.templates and not theirs.catalogues:
        raise ConfigError(f"{root} holds no overrides; add <name>.prompt or locales/<locale>/<area>.toml.")
    catalogues = {
        locale: {**ours.catalogues.get(locale, {}), **theirs.catalogues.get(locale, {})}
        for locale in {**ours.catalogues, **theirs.catalogues}
    }
    used = {key for source in theirs.templates.values() for key in _keys_in(source)}
    for locale, entries in theirs.catalogues.items():
        _check_entries(entries, ours.catalogues["en"], used, root / "locales" / locale)
    templates = dict(ours.templates)
    for name, source in theirs.templates.items():
        where = f"{name}.prompt in {root}"
        if name not in ours.templates:
            raise ConfigError(f"{where} overrides no template; {_nearest(name, ours.templates)}.")
        try:
            templates[name] = _with_front_matter(source, ours.templates[name])
            _try_out(templates[name], ours.templates[name], catalogues["en"])
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError, DotpromptError) as error:
            cause = one_line(error)
            raise ConfigError(f"{where} cannot be used: {cause}; correct or remove it.") from None
    return PromptSources(templates=templates, catalogues=catalogues)


def _with_front_matter(source: str, original: str) -> str:
    """An override that is only a body keeps the schema and settings of the template that it replaces."""
    if parse_document(source).raw is not None:
        return source
    return original[: original.index("\n---\n")] + f"\n---\n{source}"


def _keys_in(source: str) -> set[str]:
    return set(re.findall(r"(?:[{(\s=/]|@root\.)t\.(\w+(?:\.\w+)+)", source))


def _nearest(name: str, known: Collection[str]) -> str:
    return f"did you mean {difflib.get_close_matches(name, known, n=1, cutoff=0)[0]}"


def _check_entries(entries: Mapping[str, str], ours: Mapping[str, str], used: set[str], where: Path) -> None:
    for key, entry in entries.items():
        if key in ours:
            wanted = set(PLACEHOLDER.findall(ours[key]))
            if set(PLACEHOLDER.findall(entry)) != wanted:
                names = ", ".join(f"{{{name}}}" for name in sorted(wanted)) or "none"
                raise ConfigError(f"{where}: {key} has the wrong placeholders; it takes {names}.")
        elif key not in used:
            raise ConfigError(f"{where}: no template uses {key}; {_nearest(key, ours)}?")


def _try_out(source: str, original: str, english: Mapping[str, str]) -> None:
    """Render an override with the most and the least input that the built-in template can get."""
    if missing := sorted(_keys_in(source) - english.keys()):
        raise ValueError(f"the English catalogue has no {missing[0]}")
    template, built_in, wording = compiled(source), compiled(original), nested(english)
    if template.max_tokens is not None and not (type(template.max_tokens) is int and template.max_tokens > 0):
        raise ValueError("maxOutputTokens is not a positive whole number")
    for whole in (True, False):
        inputs = _sample(built_in.schema, whole)
        text = template.text(inputs, wording)
        if not text:
            raise ValueError("it gives no text")
        roles = {role for role, _ in split_roles(text)}
        if "{{role" in original and "user" not in roles:
            raise ValueError("it gives no user message")
        if "{{role" not in original and "\0" in text:
            raise ValueError("it is a piece of a message, so it cannot open a role")


def _sample(schema: Mapping[str, Any], whole: bool) -> Any:
    if "enum" in schema:
        return schema["enum"][0]
    kind = schema.get("type", "string")
    kind = kind[0] if isinstance(kind, list) else kind
    if kind == "array":
        return [_sample(schema.get("items", {}), whole)]
    if kind == "object":
        fields = schema.get("properties", {}).items()
        return {
            key: _sample(field, whole) for key, field in fields if whole or key in schema.get("required", ())
        }
    return _SAMPLES.get(kind)
