"""fetch_url, web_search, weather and remote_topic, against loopback stand-ins."""

import asyncio
import gzip
import json
import socket
from ipaddress import ip_address
from urllib.parse import quote

import aiohttp
import pytest

from tests.tools.rig import LOOPBACK, Site, problem, run
from turnrail import ConfigError, ToolContext, tool
from turnrail.testing import call
from turnrail.tools.builtins import DuckDuckGo, SearxNG, fetch_url, remote_topic, weather, web_search
from turnrail.tools.builtins.http import is_public

FETCH = fetch_url(allow_networks=LOOPBACK)
ARTICLE = "The Cedar room seats six people and has a screen. " * 8
PAGE = f"""<html><head><title>Rooms</title><script>var hidden;</script></head><body>
<nav><a href="/">Home page</a></nav><article><p>{ARTICLE}</p></article></body></html>"""


def test_a_fetched_page_is_cited_by_its_final_url(agent_with, site):
    url = site.on("/old", status=301, Location=site.on("/rooms", PAGE))
    turn = agent_with([FETCH], call("fetch_url", url=url), "The Cedar room seats six people [1].").run(
        "Rooms?"
    )
    (passage,) = turn.calls[0].evidence
    assert (passage.kind, passage.location, passage.text, passage.untrusted) == (
        "web",
        "Rooms",
        ARTICLE.strip(),
        True,
    )
    assert [each.source for each in turn.citations] == [f"{site.url}/rooms"]


@pytest.mark.parametrize(
    ("meta", "kind"),
    [
        ("", "text/html; charset=gbk"),
        ('<meta charset="gbk">', "text/html"),
        (None, "text/plain; charset=gbk"),
    ],
)
async def test_a_page_in_another_encoding(site, meta, kind):
    text = "退款需要三天，仓库位于苏州。" * 20
    body = text if meta is None else f"<html><head>{meta}</head><body><p>{text}</p></body></html>"
    envelope = await run(FETCH, url=site.on("/", body.encode("gbk"), Content_Type=kind))
    assert envelope.evidence[0].text == text


async def test_a_long_page_is_read_in_parts(site):
    text = " ".join(map(str, range(4_000)))
    first = await run(FETCH, url=site.on("/", text, Content_Type="text/plain"))
    rest = await run(FETCH, url=site.url, offset=first.result["next_offset"])
    assert (first.trimmed, rest.trimmed) == (True, False)
    assert first.evidence[0].text.removesuffix("…") + rest.evidence[0].text == text


async def test_limits_on_size_time_and_redirects(site):
    bomb = site.on(
        "/big", gzip.compress(b"a " * 5_000_000), Content_Type="text/plain", Content_Encoding="gzip"
    )
    big = await run(fetch_url(allow_networks=LOOPBACK, max_bytes=1_000), url=bomb)
    assert big.trimmed and len(big.evidence[0].text) == 1_000
    assert "more than 5 times" in (await run(FETCH, url=site.on("/loop", status=302, Location="/loop"))).error
    assert sum(request.path == "/loop" for request in site.requests) == 6
    assert (await run(tool(FETCH, timeout=0.1), url=site.on("/slow", site.hang))).status == "timed_out"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"status": 404}, "HTTP 404"),
        ({"body": "%PDF", "Content_Type": "application/pdf"}, "application/pdf"),
        ({"body": "<html><body><script>go()</script></body></html>"}, "no text"),
        ({"body": ""}, "no text"),
        ({"status": 302, "Location": "file:///nothing"}, "valid http(s) URL"),
        ({"body": lambda request: None}, "broke off"),
    ],
)
async def test_a_page_that_cannot_be_read(site, reply, cause):
    envelope = await run(FETCH, url=site.on("/", **reply))
    assert envelope.status == "failed" and cause in envelope.error


@pytest.fixture
async def dialled(site, monkeypatch):
    """A made-up DNS, and a record of each address dialled. Only the test's own site is really reached."""
    loop, addresses = asyncio.get_running_loop(), []
    connect = loop.sock_connect
    zone = {"inside.test": ["10.1.2.3"], "mixed.test": ["10.1.2.3", "93.184.216.34"], "six.test": ["fd00::1"]}
    flips = iter(["93.184.216.34", "10.1.2.3"])

    async def resolve(host, port, **_):
        found = [next(flips)] if host == "flips.test" else zone.get(host, [host])
        return [
            (socket.AF_INET6, socket.SOCK_STREAM, 6, "", (each, port, 0, 0))
            if ":" in each
            else (socket.AF_INET, socket.SOCK_STREAM, 6, "", (each, port))
            for each in found
        ]

    async def dial(sock, address):
        addresses.append(address[0])
        if address[:2] != site.server_address:
            raise ConnectionRefusedError("not dialled, by the test")
        await connect(sock, address)

    monkeypatch.setattr("aiohttp.connector.DefaultResolver", aiohttp.ThreadedResolver)
    monkeypatch.setattr(loop, "getaddrinfo", resolve)
    monkeypatch.setattr(loop, "sock_connect", dial)
    return addresses


@pytest.mark.parametrize(
    "url",
    [
        *("http://inside.test/", "https://six.test/", "http://10.1.2.3/", "http://[::ffff:10.1.2.3]/"),
        *(
            "http://167838211/",
            "http://10.515/",
            "http://a.test@inside.test/",
            "file:///nothing",
            "inside.test",
        ),
    ],
)
async def test_an_address_that_is_not_public_is_never_dialled(dialled, url):
    envelope = await run(fetch_url(), url=url)
    assert (envelope.status, dialled) == ("failed", [])
    assert "not public" in envelope.error or "URL" in envelope.error


async def test_loopback_is_refused_by_default_and_a_proxy_is_not_used(dialled, site, monkeypatch):
    monkeypatch.setenv("http_proxy", site.url)
    assert "not public" in (await run(fetch_url(), url=site.on("/", PAGE))).error
    assert "not public" in (await run(FETCH, url="http://inside.test/")).error
    assert dialled == []


@pytest.mark.parametrize("target", ["http://inside.test/", "http://10.1.2.3/"])
async def test_the_guard_holds_on_a_redirect(dialled, site, target):
    envelope = await run(FETCH, url=site.on("/", status=302, Location=target))
    assert "not public" in envelope.error and dialled == ["127.0.0.1"]


async def test_the_guard_judges_the_address_that_is_dialled(dialled):
    for host in ("mixed.test", "flips.test", "flips.test"):
        envelope = await run(fetch_url(), url=f"http://{host}/")
    assert set(dialled) == {"93.184.216.34"} and "not public" in envelope.error


def test_which_addresses_are_public():
    private = (
        "0.0.0.0 127.8.8.8 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 240.0.0.1 192.0.0.100"
    )
    private += " :: ::1 fe80::1 fec0::1 ff0e::1 ::10.1.2.3 64:ff9b::10.1.2.3 2002:a01:203:: 2001:db8::1"
    assert not [each for each in private.split() if is_public(ip_address(each))]
    assert all(
        is_public(ip_address(each)) for each in ("93.184.216.34", "2606:2800::1", "64:ff9b::93.184.216.34")
    )


HITS = [{"url": f"https://example.org/{n}", "title": f"Cedar {n}", "content": "Seats six."} for n in range(9)]


async def test_searxng_results_are_citable_and_the_query_stays_text(site):
    odd = [{"url": "javascript:go()"}, {"url": "https://example.org/bare", "title": "Bare", "content": ""}]
    site.on("/search", {"results": [*odd, HITS[0], *HITS], "unresponsive_engines": [["brave", "timeout"]]})
    envelope = await run(
        web_search(SearxNG(site.url + "/", language="en"), limit=3), query="!!g cedar :fr <3 a&b!"
    )
    assert site.requests[0].query == {"q": "g cedar fr 3 a&b!", "format": "json", "language": "en"}
    assert [(each.kind, each.source, each.text) for each in envelope.evidence] == [
        ("web", "https://example.org/bare", "Bare"),
        ("web", "https://example.org/0", "Cedar 0\nSeats six."),
        ("web", "https://example.org/1", "Cedar 1\nSeats six."),
    ]


async def test_finding_nothing_is_no_failure(site):
    site.on("/search", {"results": [], "unresponsive_engines": []})
    envelope = await run(web_search(SearxNG(site.url)), query="cedar")
    assert (envelope.status, envelope.result, envelope.evidence) == ("ok", {"results": 0}, ())


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (
            {"body": {"results": [], "unresponsive_engines": [["duckduckgo", "CAPTCHA"]]}},
            "duckduckgo: CAPTCHA",
        ),
        ({"status": 403}, "search.formats"),
        ({"status": 429, "body": "Too Many Requests"}, "limiter"),
        ({"status": 400, "body": {"error": "No query"}}, "No query"),
        ({"status": 500, "body": {"error": "search error"}}, "search error"),
        ({"status": 302, "Location": "/elsewhere"}, "HTTP 302"),
        ({"body": "<html>"}, "check its URL"),
    ],
)
async def test_searxng_failures(site, reply, cause):
    site.on("/search", **reply)
    envelope = await run(web_search(SearxNG(site.url)), query="cedar")
    assert envelope.status == "failed" and cause in envelope.error and len(site.requests) == 1


async def test_duckduckgo_takes_over_from_a_provider_that_fails(site, monkeypatch):
    engines = pytest.importorskip("ddgs.engines").ENGINES
    link = "//duckduckgo.com/l/?uddg=" + quote("https://example.org/cedar", safe="")
    page = f'<html><div class="result__body"><h2>Cedar</h2><a href="{link}">Seats six.</a></div></html>'
    only = engines["text"]["duckduckgo"]
    monkeypatch.setitem(engines, "text", {"duckduckgo": only})
    monkeypatch.setattr(only, "search_url", site.on("/html/", page))
    search = web_search(SearxNG(site.url), DuckDuckGo())
    (hit,) = (await run(search, query="cedar")).evidence
    assert (hit.source, hit.text) == ("https://example.org/cedar", "Cedar\nSeats six.")
    site.on("/html/", status=202)
    error = (await run(search, query="cedar")).error
    assert "SearxNG answered HTTP 404" in error and "refused to search" in error


NINGBO = {"name": "Ningbo", "latitude": 29.88, "longitude": 121.55, "country": "China", "admin1": "Zhejiang"}
FORECAST = {
    "timezone": "Asia/Shanghai",
    "current_units": {
        "time": "iso8601",
        "interval": "seconds",
        "temperature_2m": "°C",
        "weather_code": "wmo code",
    },
    "current": {"time": "2026-03-04T09:15", "interval": 900, "temperature_2m": 11.4, "weather_code": 3},
    "daily": {"time": ["2026-03-04", "2026-03-05"], "temperature_2m_max": [14.2, None]},
}


def meteo(site, places=({"name": "No position"}, NINGBO), forecast=FORECAST, status=200, **options):
    geocoding = site.on("/search", {"results": places} if places else {"generationtime_ms": 0.2})
    return weather(geocoding_url=geocoding, forecast_url=site.on("/forecast", forecast, status), **options)


async def test_the_weather(site):
    envelope = await run(meteo(site, units="imperial"), place="Ningbo", country="cn", days=2)
    assert envelope.result == {
        "place": "Ningbo, Zhejiang, China",
        "timezone": "Asia/Shanghai",
        "current": {"time": "2026-03-04T09:15", "temperature": 11.4, "conditions": "overcast"},
        "daily": [{"time": "2026-03-04", "temperature_max": 14.2}, {"time": "2026-03-05"}],
        "units": {"temperature": "°C"},
        "other_matches": [],
        "source": "Open-Meteo.com",
    }
    where, what = (request.query for request in site.requests)
    assert (where["countryCode"], where["count"]) == ("CN", "100")
    assert (what["latitude"], what["forecast_days"], what["temperature_unit"]) == ("29.88", "2", "fahrenheit")


@pytest.mark.parametrize(
    ("service", "cause", "requests"),
    [
        ({"places": ()}, "No place called 'Ningbo'", 1),
        (
            {"forecast": {"error": True, "reason": "Minutely limit for plum-tree-99"}, "status": 429},
            "Minutely",
            2,
        ),
        ({"forecast": "", "status": 503}, "HTTP 503", 4),
        ({"forecast": '{"current": {Unexpected error while streaming data'}, "broke off", 4),
    ],
)
async def test_weather_failures(site, service, cause, requests):
    envelope = await run(meteo(site, api_key="plum-tree-99", **service), place="Ningbo")
    assert (envelope.status, len(site.requests)) == ("failed", requests)
    assert cause in envelope.error and "plum" not in envelope.error


def test_a_topic_is_forwarded_once_after_its_approval(agent_with, site):
    url = site.on("/", {"status": "ok", "result": {"ticket": 7}, "facts": [{"name": "ticket", "value": 7}]})
    desk = remote_topic(
        url, {"repair": "Book one."}, effect="mutating", trust="host", headers={"X-Key": "plum-9"}
    )
    agent = agent_with([desk], call("remote_topic", topic="repair", payload={"sku": "A"}), "Ticket 7.")
    turn = agent.run("Mend it.", user="u1")
    assert site.requests == []
    turn = agent.resume(turn.id, {turn.pending[0].id: "approve"})
    (request,) = site.requests
    sent = json.loads(request.body)
    assert (sent["topic"], sent["payload"], sent["user"]) == ("repair", {"sku": "A"}, "u1")
    assert (request.headers["Idempotency-Key"], request.headers["X-Key"]) == (
        sent["idempotency_key"],
        "plum-9",
    )
    assert (turn.answer, turn.calls[0].facts[0].value, desk.secrets) == ("Ticket 7.", 7, ("plum-9",))
    assert "must be one of 'repair'" in problem(desk, topic="wipe")


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ({"body": {"status": "failed", "error": "No slot."}}, "failed"),
        ({"status": 401}, "failed"),
        ({"status": 307, "Location": "/elsewhere"}, "failed"),
        ({"body": {"status": "timed_out"}}, "unknown"),
        ({"status": 504}, "unknown"),
        ({"body": "fine"}, "unknown"),
        ({"body": lambda request: None}, "unknown"),
    ],
)
async def test_a_forwarded_write_is_in_doubt_unless_the_service_refused_it(site, reply, status):
    desk = remote_topic(site.on("/", **reply), {"repair": ""}, effect="mutating", retries=2)
    envelope = await run(desk, ToolContext(idempotency_key="k"), topic="repair")
    assert (envelope.status, envelope.changed_world, len(site.requests)) == (status, status == "unknown", 1)


async def test_a_service_that_is_down_changed_nothing(site, dialled):
    with Site() as gone:
        desk = remote_topic(gone.url, {"repair": ""}, effect="mutating")
        envelope = await run(desk, topic="repair")
    assert (envelope.status, envelope.changed_world) == (
        "failed",
        False,
    ) and "cannot be reached" in envelope.error


@pytest.mark.parametrize(
    ("make", "remedy"),
    [
        (lambda: remote_topic("http://a.test", {"a": ""}), "effect="),
        (lambda: web_search("http://a.test"), "SearxNG"),
        (lambda: SearxNG("localhost:8080"), "whole http"),
        (lambda: fetch_url(allow_networks=["intranet"]), "10.20.0.0/16"),
        (lambda: fetch_url(max_bytes="5MB"), "max_bytes"),
        (lambda: fetch_url(max_redirects=-1), "0 or more"),
        (lambda: web_search(SearxNG("http://a.test"), limit=0), "1 or more"),
        (lambda: weather(units="kelvin"), "metric"),
    ],
)
def test_configuration_errors(make, remedy):
    with pytest.raises(ConfigError, match=remedy):
        make()
