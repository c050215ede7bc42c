"""Which parts of a service's configuration are secret."""

from collections.abc import Mapping
from urllib.parse import parse_qsl, urlsplit

from turnrail.core.errors import ConfigError
from turnrail.core.redaction import real_secrets, without_scheme
from turnrail.core.sensitive import key_kind


def checked_url(url: str, owner: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except (ValueError, AttributeError, TypeError):
        pass
    raise ConfigError(f"{owner} needs a whole http:// or https:// URL, such as http://localhost:8080.")


def secrets_in(url: str | None, *settings: Mapping[str, str] | None) -> tuple[str, ...]:
    """A URL's password, and each header, variable or query value whose name says that it is secret."""
    parts = urlsplit(url or "")
    named = [*parse_qsl(parts.query), *(pair for each in settings for pair in (each or {}).items())]
    values = [value for name, value in named if key_kind(name) or name.lower().endswith("key")]
    return real_secrets([parts.password, *map(without_scheme, values)])
