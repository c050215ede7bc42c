"""One HTTP request with a bounded reply, and the guard on where it may connect."""

import socket
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from typing import Any

import orjson

from turnrail.tools.context import OutcomeUnknown, ToolError
from turnrail.tools.threads import in_thread

MAX_REPLY_BYTES = 5_000_000
_CONNECT_SECONDS = 10

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Older Pythons call the first three global. The last is a service inside Azure's machines.
_SPECIAL = tuple(map(IPv4Network, ("192.0.0.0/24", "192.88.99.0/24", "224.0.0.0/4", "168.63.129.16/32")))


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not any(address in network for network in _SPECIAL)
    carried = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
    if inner := address.ipv4_mapped or address.sixtofour or carried:
        return is_public(inner)
    return address in _GLOBAL_UNICAST and address.is_global


class AddressGuard:
    """Makes every socket of one request, so it judges the very address that is dialled.

    That is after DNS and on each redirect, and leaves no second lookup that could answer differently.
    """

    def __init__(self, allowed: Sequence[IPv4Network | IPv6Network]) -> None:
        self._allowed = allowed
        self.refused = False

    def __call__(self, info: Any) -> socket.socket:
        family, kind, protocol, _, (host, *_) = info
        address = ip_address(host)
        if not is_public(address) and not any(address in network for network in self._allowed):
            self.refused = True
            raise PermissionError("not a public address")
        return socket.socket(family, kind, protocol)


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    url: str
    media_type: str
    charset: str | None
    body: bytes
    cut_off: bool

    def json(self) -> dict[str, Any] | None:
        """The body, if it is a JSON object."""
        try:
            value = orjson.loads(self.body)
        except orjson.JSONDecodeError:
            return None
        return value if isinstance(value, dict) else None

    def failure(self, service: str, detail: object = None) -> ToolError:
        message = f"{service} answered HTTP {self.status}" + (f": {detail}" if detail else ".")
        return ToolError(message, retryable=self.status >= 500)


async def request(
    service: str,
    method: str,
    url: str,
    *,
    guard: AddressGuard | None = None,
    redirects: int = 0,
    max_bytes: int = MAX_REPLY_BYTES,
    **options: Any,
) -> Response:
    """`service` names the other side in errors. The tool's timeout bounds the time."""
    aiohttp: Any = await in_thread(import_module, "aiohttp")
    # A session for each request leaves nothing to close, whichever loop this runs on.
    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(socket_factory=guard),
        timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
        headers={"User-Agent": "Mozilla/5.0 (compatible; Turnrail)"},
        trust_env=guard is None,  # A proxy would dial where the guard cannot see.
    )
    following = {"allow_redirects": redirects > 0, "max_redirects": redirects + 1}
    try:
        async with session, session.request(method, url, **following, **options) as reply:
            body = bytearray()
            while len(body) <= max_bytes and (chunk := await reply.content.read(65_536)):
                body += chunk
            whole, cut_off = bytes(body[:max_bytes]), len(body) > max_bytes
            return Response(reply.status, str(reply.url), reply.content_type, reply.charset, whole, cut_off)
    except aiohttp.TooManyRedirects:
        raise ToolError(f"{service} redirected more than {redirects} times.") from None
    except (aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError, UnicodeError):
        raise ToolError(f"{service} is not, or redirects to what is not, a valid http(s) URL.") from None
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
        if guard and guard.refused:
            raise ToolError(f"Refused: {service} leads to an address that is not public.") from None
        raise ToolError(f"{service} cannot be reached: {error}", retryable=True) from None
    except aiohttp.ClientError as error:
        raise OutcomeUnknown(f"{service} broke off its reply ({type(error).__name__}).") from None
