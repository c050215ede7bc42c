"""Where an endpoint is, and which credentials may go there."""

import ipaddress
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from turnrail.core.errors import ConfigError
from turnrail.core.redaction import real_secrets

Key = str | Callable[[], str]

_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
_CREDENTIAL_NAMES = ("auth", "key", "token", "secret", "sig", "cookie")


@dataclass(frozen=True, slots=True)
class Address:
    url: str
    host: str
    api_version: str | None
    key: Key | None = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    query: dict[str, str] = field(repr=False)

    @classmethod
    def parse(
        cls, base_url: str, key: Key | None, api_version: str | None, headers: Mapping[str, str]
    ) -> "Address":
        try:
            parts = urlsplit(base_url.strip())
            usable = parts.scheme in ("http", "https") and parts.port != 0 and "@" not in parts.netloc
        except ValueError:
            usable = False
        if not usable or not parts.hostname or len(base_url.split()) > 1:
            raise ConfigError(
                "base_url must look like https://host/v1, with the key in api_key and not in the URL."
            )
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        query = dict(parse_qsl(parts.query))
        if key is None:
            key = _key_from_environment(base_url, parts.hostname, parts.scheme)
        if isinstance(key, str):
            key = key.strip()
        for value in (key if isinstance(key, str) else "", *headers, *headers.values()):
            if not (isinstance(value, str) and value.isascii() and value.isprintable()):
                raise ConfigError("api_key and headers must be printable ASCII on one line; copy them again.")
        return cls(
            url=f"{parts.scheme}://{parts.netloc}{path}",
            host=parts.hostname,
            api_version=query.pop("api-version", None) or api_version if "/v1" not in path else api_version,
            key=key or None,
            headers={name.lower(): value for name, value in headers.items()},
            query=query,
        )

    @property
    def is_openai(self) -> bool:
        return self.host == "api.openai.com"

    @property
    def is_azure(self) -> bool:
        return self.api_version is not None or self.host.endswith(_AZURE_HOSTS)

    @property
    def secrets(self) -> tuple[str, ...]:
        named = (self.headers | self.query).items()
        values = [value for name, value in named if any(word in name.lower() for word in _CREDENTIAL_NAMES)]
        keys = [self.key] if isinstance(self.key, str) else []
        return real_secrets([*keys, *(value.removeprefix("Bearer ") for value in values)])


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def _key_from_environment(base_url: str, host: str, scheme: str) -> str | None:
    """A key in the environment goes only to the service that it was put there for."""
    paired = base_url.rstrip("/") == os.environ.get("OPENAI_BASE_URL", "").rstrip("/")
    if paired or (scheme == "https" and host == "api.openai.com"):
        return os.environ.get("OPENAI_API_KEY")
    if scheme == "https" and host.endswith(_AZURE_HOSTS):
        return os.environ.get("AZURE_OPENAI_API_KEY")
    return None
