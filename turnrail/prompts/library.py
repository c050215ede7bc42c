"""The templates and catalogues of an agent: ours, with a user's folder laid over them."""

import os
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from turnrail.core.errors import ConfigError, Fault, InputError
from turnrail.core.messages import Message, Prompt
from turnrail.core.setup import PromptSources
from turnrail.prompts.fencing import Fence, Rendered, tags_in
from turnrail.prompts.wording import fill, flattened, nested

if TYPE_CHECKING:
    from turnrail.prompts.template import Template

DEFAULT_LOCALE = "en"
MAX_FILE_BYTES = 1_000_000


def load_sources(folder: str | os.PathLike[str] | None = None) -> PromptSources:
    """Read the built-in prompts and the overrides in `folder`. A bad override is a `ConfigError`."""
    if folder is None:
        return _built_in()
    from turnrail.prompts.overrides import overridden

    root = Path(folder).expanduser()
    if not root.is_dir():
        raise ConfigError(f"The prompts folder {root} does not exist; create it or leave prompts= out.")
    for stray in root.glob("locales/*.toml"):
        raise ConfigError(f"{stray} would be ignored; move it to locales/<locale>/<area>.toml.")
    return overridden(_built_in(), _read_folder(root), root)


@cache
def _built_in() -> PromptSources:
    return _read_folder(Path(__file__).parent)


def _read_folder(root: Path) -> PromptSources:
    files = sorted([*root.glob("[!.]*.prompt"), *root.glob("templates/[!.]*.prompt")])
    catalogues: dict[str, dict[str, str]] = {}
    for path in sorted(root.glob("locales/*/[!.]*.toml")):
        catalogues.setdefault(path.parent.name, {}).update(_read_catalogue(path))
    return PromptSources(templates={path.stem: _read(path) for path in files}, catalogues=catalogues)


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ConfigError(f"{path} is larger than {MAX_FILE_BYTES:,} bytes; shorten it.")
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise ConfigError(f"Cannot read {path} ({error}); save it as UTF-8 text.") from None


def _read_catalogue(path: Path) -> dict[str, str]:
    try:
        entries = flattened(tomllib.loads(_read(path)), path.stem)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid TOML ({error}); correct it.") from None
    for key, entry in entries.items():
        if not isinstance(entry, str):
            raise ConfigError(f"{path}: {key} is not text; put it in quotes.")
    return entries


class Prompts:
    """Renders templates. Every input is validated against its template's schema, and escaped."""

    def __init__(self, sources: PromptSources) -> None:
        self.sources = sources
        self._catalogues: dict[str, tuple[dict[str, str], dict[str, Any]]] = {}
        self._templates: dict[str, tuple[Template, Fence]] = {}
        self._marks: dict[str, str] = {}

    def locale_for(self, locale: str) -> str:
        """The catalogue of that name, or else of its language: `zh-CN` finds `zh`."""
        known = self.sources.catalogues
        for name in (locale, str(locale).replace("_", "-").partition("-")[0].lower()):
            if name in known:
                return name
        raise InputError(f"There is no locale {locale!r}; use one of {', '.join(known)}, or add it.")

    @property
    def fence(self) -> Fence:
        """For text that goes into a prompt without a template, such as the user's message."""
        return self._template("section_block")[1]

    def warm(self) -> None:
        """Import the template engine and compile everything. This blocks."""
        for name in self.sources.templates:
            self._template(name)

    def text(self, key: str, locale: str, /, **values: Any) -> str:
        """One catalogue entry, with its {placeholders} filled."""
        return fill(self._catalogue(locale)[0][key], values)

    def mark(self, locale: str) -> str:
        """What stands where text was cut."""
        if locale not in self._marks:
            self._marks[locale] = str(self.part("truncation_mark", locale))
        return self._marks[locale]

    def part(self, name: str, locale: str, /, **inputs: Any) -> Rendered:
        """A template that gives a piece of a message."""
        template, fence = self._template(name)
        wording = self._catalogue(locale)[1]
        try:
            return Rendered(template.text(fence.value(inputs), wording))
        except ValueError as error:
            raise Fault("prompt_invalid", f"Cannot render {name}.prompt: {error}") from None

    def render(self, name: str, locale: str, /, **inputs: Any) -> Prompt:
        """A template that gives a whole request, in roles."""
        from turnrail.prompts.template import split_roles

        pairs = split_roles(self.part(name, locale, **inputs))
        return Prompt(
            purpose=name,
            system="\n\n".join(text for role, text in pairs if role == "system"),
            messages=tuple(Message(role=role, text=text) for role, text in pairs if role != "system"),
            max_tokens=self._template(name)[0].max_tokens,
        )

    def _template(self, name: str) -> "tuple[Template, Fence]":
        if name not in self._templates:
            from turnrail.prompts.template import compiled

            source = self.sources.templates[name]
            tags = tags_in(source) | tags_in(self.sources.templates["section_block"])
            self._templates[name] = compiled(source), Fence(tags)
        return self._templates[name]

    def _catalogue(self, locale: str) -> tuple[Mapping[str, str], Mapping[str, Any]]:
        if locale not in self._catalogues:
            known = self.sources.catalogues
            entries = {**known[DEFAULT_LOCALE], **known[self.locale_for(locale)]}
            self._catalogues[locale] = entries, nested(entries)
        return self._catalogues[locale]
