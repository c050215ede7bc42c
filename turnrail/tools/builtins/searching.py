"""web_search and its providers."""

import re
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Annotated, Any, Protocol, runtime_checkable
from urllib.parse import unquote

from pydantic import Field

from turnrail.core.errors import ConfigError
from turnrail.core.evidence import Evidence, EvidenceKind
from turnrail.tools.builtins.http import request
from turnrail.tools.context import OutcomeUnknown, ToolError, ToolResult
from turnrail.tools.credentials import checked_url, secrets_in
from turnrail.tools.declaration import Tool, tool
from turnrail.tools.threads import in_thread
from turnrail.tools.trimming import cut

_SNIPPET_CHARS = 1_000
# To SearxNG, a word that starts so picks an engine, a language or a timeout, or asks for a redirect.
_QUERY_SYNTAX = re.compile(r"(?<!\S)[!:<]+")
_SEARXNG_REMEDIES = {
    403: "add json to search.formats in its settings.yml.",
    429: "its limiter lets few API requests through; add this machine to its pass_ip list.",
}


@runtime_checkable
class SearchProvider(Protocol):
    async def search(self, query: str, limit: int) -> Sequence[Evidence]:
        """Results, best first, each with its URL as `source`. Raises `ToolError` when it cannot search."""


def web_search(*providers: SearchProvider, limit: int = 5) -> Tool:
    """Searches with the first provider, and with the next when one fails."""
    if not providers or not all(isinstance(provider, SearchProvider) for provider in providers):
        raise ConfigError(
            "web_search needs a provider; give web_search(SearxNG(url)) or web_search(DuckDuckGo())."
        )
    if type(limit) is not int or limit < 1:
        raise ConfigError(f"web_search has the limit {limit!r}; give a whole number of 1 or more.")

    async def search(query: Annotated[str, Field(pattern=r"\S", max_length=500)]) -> ToolResult:
        """Search the web. Gives titles, URLs and short extracts."""
        failures = []
        for provider in providers:
            try:
                found = await provider.search(query, limit)
            except (ToolError, OutcomeUnknown) as error:
                failures.append(str(error))
            else:
                # The query is not echoed: a URL in a search result may be fetched without asking.
                return ToolResult({"results": len(found[:limit])}, evidence=found[:limit])
        raise ToolError(" ".join(failures))

    made = tool(search, name="web_search", effect="read_only", trust="untrusted", network=True)
    made.secrets = [secret for provider in providers for secret in getattr(provider, "secrets", ())]
    return made


class SearxNG:
    """A SearxNG instance that has the JSON format switched on."""

    def __init__(self, url: str, *, language: str | None = None, headers: Mapping[str, str] | None = None):
        self._url = checked_url(url, "SearxNG").rstrip("/").removesuffix("/search") + "/search"
        self._params = {"format": "json", **({"language": language} if language else {})}
        self._headers = headers
        self.secrets = secrets_in(url, headers)

    async def search(self, query: str, limit: int) -> Sequence[Evidence]:
        params = {"q": _QUERY_SYNTAX.sub("", query), **self._params}
        reply = await request("SearxNG", "GET", self._url, params=params, headers=self._headers)
        body = reply.json() or {}
        if reply.status != 200:
            raise reply.failure("SearxNG", _SEARXNG_REMEDIES.get(reply.status) or body.get("error"))
        if not isinstance(results := body.get("results"), list):
            raise ToolError("SearxNG did not answer with search results; check its URL.")
        if not results and (failed := body.get("unresponsive_engines")):
            causes = "; ".join(": ".join(map(str, engine)) for engine in failed)
            raise ToolError(f"SearxNG found nothing, and these of its engines failed: {causes}.")
        return _passages([(each.get("url"), each.get("title"), each.get("content")) for each in results])


class DuckDuckGo:
    """DuckDuckGo's HTML search, through the ddgs package."""

    def __init__(self, *, region: str = "us-en") -> None:
        if find_spec("ddgs") is None:
            raise ConfigError("DuckDuckGo needs the ddgs package; install turnrail[ddg].")
        self._region = region

    async def search(self, query: str, limit: int) -> Sequence[Evidence]:
        results = await in_thread(self._results, query, limit)
        return _passages([(_target(each["href"]), each["title"], each["body"]) for each in results])

    def _results(self, query: str, limit: int) -> list[dict[str, Any]]:
        from ddgs import DDGS
        from ddgs.engines import ENGINES
        from ddgs.exceptions import DDGSException

        if "duckduckgo" not in ENGINES["text"]:  # ddgs would send the query to other engines instead.
            raise ToolError("This version of ddgs has no DuckDuckGo engine; install another.")
        try:
            return DDGS().text(query, region=self._region, max_results=limit, backend="duckduckgo")
        except DDGSException as error:
            # ddgs says the same of an empty page and of a refusal, so this cannot count as "nothing found".
            raise ToolError(f"DuckDuckGo found nothing or refused to search: {error}") from None


def _target(link: str) -> str:
    """ddgs can leave the target of one of DuckDuckGo's redirects quoted."""
    return link if "://" in link else unquote(link)


def _passages(results: Sequence[tuple[Any, Any, Any]]) -> list[Evidence]:
    passages: dict[str, Evidence] = {}
    for url, title, snippet in results:
        if isinstance(url, str) and url.startswith(("http://", "https://")) and url not in passages:
            text = cut("\n".join(str(part) for part in (title, snippet) if part), _SNIPPET_CHARS)
            heading = cut(str(title or ""), 200)
            passages[url] = Evidence(kind=EvidenceKind.WEB, source=url, location=heading, text=text)
    return list(passages.values())
