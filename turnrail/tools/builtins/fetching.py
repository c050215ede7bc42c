"""fetch_url."""

import warnings
from collections.abc import Sequence
from ipaddress import ip_network
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field

from turnrail.core.errors import ConfigError
from turnrail.core.evidence import Evidence, EvidenceKind
from turnrail.tools.builtins.http import MAX_REPLY_BYTES, AddressGuard, Response, request
from turnrail.tools.context import ToolError, ToolResult
from turnrail.tools.declaration import Tool, tool
from turnrail.tools.threads import in_thread
from turnrail.tools.trimming import cut

_PAGE_CHARS = 12_000
_HTML = ("text/html", "application/xhtml+xml")


def fetch_url(
    *, allow_networks: Sequence[str] = (), max_bytes: int = MAX_REPLY_BYTES, max_redirects: int = 5
) -> Tool:
    """Reads web pages on public addresses, and on those in `allow_networks`, such as "10.20.0.0/16"."""
    try:
        allowed = [ip_network(network) for network in allow_networks]
    except ValueError as error:
        raise ConfigError(f'allow_networks is a list such as ["10.20.0.0/16"]: {error}.') from None
    for name, value, least in (("max_bytes", max_bytes, 1), ("max_redirects", max_redirects, 0)):
        if type(value) is not int or value < least:
            raise ConfigError(f"fetch_url has {name}={value!r}; give a whole number of {least} or more.")

    async def fetch(
        url: Annotated[str, Field(max_length=8_000)], offset: Annotated[int, Field(ge=0)] = 0
    ) -> ToolResult:
        """Read the main text of a web page.

        Args:
            url: A whole http or https URL.
            offset: To read on in a long page, the next_offset of the last result.
        """
        host = _host(url)
        guard = AddressGuard(allowed)
        reply = await request(host, "GET", url, guard=guard, redirects=max_redirects, max_bytes=max_bytes)
        if reply.status >= 300:
            raise reply.failure(host)
        title, text = await in_thread(_readable, reply)
        if offset >= len(text):
            raise ToolError(f"The page has only {len(text)} characters of text.")
        part = cut(text[offset:], _PAGE_CHARS)
        value: dict[str, Any] = {"url": reply.url, "title": title}
        if len(text) - offset > _PAGE_CHARS:
            value["next_offset"] = offset + len(part) - 1
        passage = Evidence(kind=EvidenceKind.WEB, source=reply.url, location=title, text=part)
        return ToolResult(value, evidence=[passage], trimmed=reply.cut_off or "next_offset" in value)

    return tool(
        fetch, name="fetch_url", effect="read_only", trust="untrusted", url_argument="url", timeout=20
    )


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and "@" not in parts.netloc:
            return parts.hostname
    except ValueError:
        pass
    raise ToolError("Give a whole http:// or https:// URL, with no user name or password in it.")


def _readable(reply: Response) -> tuple[str, str]:
    """The title and the main text."""
    kind = reply.media_type
    if kind in _HTML:
        warnings.filterwarnings("ignore", "SOCKS support")  # Its import warns, of a feature that goes unused.
        import trafilatura

        # Without a charset in the header, the page itself says which it is.
        page = trafilatura.load_html(_decoded(reply) if reply.charset else reply.body)
        title = cut(" ".join((page.findtext(".//title") or "").split()), 200) if page is not None else ""
        text = trafilatura.extract(page, include_comments=False, fast=True) if page is not None else None
    elif kind.startswith("text/") or kind.endswith(("json", "xml")):
        title, text = "", _decoded(reply)
    else:
        raise ToolError(f"That is {kind}, and only HTML, text, JSON and XML can be read.")
    if not text or text.isspace():
        raise ToolError("The page has no text. It may need a browser to run its scripts.")
    return title, text


def _decoded(reply: Response) -> str:
    try:
        return reply.body.decode(reply.charset or "utf-8", errors="replace")
    except LookupError:
        raise ToolError(f"The page is in an unknown encoding, {reply.charset}.") from None
