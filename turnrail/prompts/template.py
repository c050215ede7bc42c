"""One compiled Dotprompt file.

`Dotprompt.compile` resolves the front matter again on every render and never validates input, so this
module joins the library's parser, schema compiler and Handlebars engine itself.
"""

import json
import re
import secrets
from collections.abc import Mapping
from functools import cache, lru_cache
from itertools import islice
from typing import Any

import jsonschema_rs
from dotpromptz import parse_document, picoschema_to_json_schema
from dotpromptz_handlebars import Handlebars, HelperOptions, StrictModeError

from turnrail.prompts.wording import fill

# No input can hold this mark, so only a template can open a role. It never reaches a prompt.
_ROLE = f"\0{secrets.token_hex(8)}"
_ROLES = {"system": "system", "user": "user", "model": "assistant"}
_ROLE_MARK = re.compile(f"{_ROLE}({'|'.join(_ROLES.values())})\0")


def _role(params: list[Any], _: HelperOptions) -> str:
    if not params or params[0] not in _ROLES:
        raise ValueError(f"a role is one of {', '.join(_ROLES)}")
    return f"{_ROLE}{_ROLES[params[0]]}\0"


def _json(params: list[Any], options: HelperOptions) -> str:
    # Dotprompt's own helper spells Chinese as \u escapes, at several tokens a character.
    return json.dumps(params[0], ensure_ascii=False, indent=options.hash.get("indent"))


@cache
def _engine() -> Handlebars:
    engine = Handlebars(escape_html=False, strict=True)
    engine.register_helper("role", _role)
    engine.register_helper("json", _json)
    engine.register_helper("fill", lambda params, options: fill(params[0], options.hash))
    engine.register_helper("ifEquals", lambda p, block: block.fn() if p[0] == p[1] else block.inverse())
    engine.register_helper("unlessEquals", lambda p, block: block.fn() if p[0] != p[1] else block.inverse())
    return engine


def _json_schema(picoschema: Any) -> dict[str, Any]:
    # The compiler is async only for the sake of schema resolvers. With none, it never suspends.
    try:
        picoschema_to_json_schema(picoschema).send(None)
    except StopIteration as done:
        return done.value or {"type": "object"}
    raise ValueError("the input schema refers to another schema")


def _path(error: jsonschema_rs.ValidationError) -> str:
    return "/".join(map(str, error.instance_path))


class Template:
    def __init__(self, source: str) -> None:
        parsed: Any = parse_document(source)
        self.schema = _json_schema(parsed.input and parsed.input.schema)
        self.max_tokens: int | None = (parsed.config or {}).get("maxOutputTokens")
        self._defaults = (parsed.input and parsed.input.default) or {}
        self._validator = jsonschema_rs.validator_for(self.schema)
        self._render = _engine().compile(parsed.template)

    def text(self, inputs: Mapping[str, Any], wording: Mapping[str, Any]) -> str:
        """Raises `ValueError` when the inputs break the schema or the template prints what is not there."""
        values = {**self._defaults, **inputs}
        if not self._validator.is_valid(values):
            errors = islice(self._validator.iter_errors(values), 3)
            raise ValueError("; ".join(f"input /{_path(each)}: {each.message[-200:]}" for each in errors))
        try:
            return self._render({**values, "t": wording}).strip()
        except StrictModeError as error:
            raise ValueError(str(error)) from None


def split_roles(text: str) -> list[tuple[Any, str]]:
    """Rendered text as (role, text) pairs. What comes before any role is the user's."""
    pieces = ["user", *_ROLE_MARK.split(text)]
    pairs = zip(pieces[::2], map(str.strip, pieces[1::2]), strict=True)
    return [(role, body) for role, body in pairs if body]


@lru_cache(maxsize=256)
def compiled(source: str) -> Template:
    return Template(source)
