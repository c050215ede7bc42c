"""weather, from Open-Meteo."""

from typing import Annotated, Any, Literal

from pydantic import Field

from turnrail.core.errors import ConfigError
from turnrail.tools.builtins.http import request
from turnrail.tools.context import ToolError
from turnrail.tools.credentials import checked_url
from turnrail.tools.declaration import Tool, tool

_CURRENT = (
    "temperature_2m,apparent_temperature,relative_humidity_2m,precipitation,weather_code,wind_speed_10m"
)
_DAILY = "weather_code,temperature_2m_max,temperature_2m_min,precipitation_sum,precipitation_probability_max"
_UNITS = {
    "metric": {},
    "imperial": {"temperature_unit": "fahrenheit", "wind_speed_unit": "mph", "precipitation_unit": "inch"},
}
# The WMO codes that Open-Meteo uses.
_CONDITIONS = {
    0: "clear sky",
    1: "mainly clear",
    2: "partly cloudy",
    3: "overcast",
    45: "fog",
    48: "rime fog",
    51: "light drizzle",
    53: "drizzle",
    55: "dense drizzle",
    56: "freezing drizzle",
    57: "freezing drizzle",
    61: "light rain",
    63: "rain",
    65: "heavy rain",
    66: "freezing rain",
    67: "heavy freezing rain",
    71: "light snow",
    73: "snow",
    75: "heavy snow",
    77: "snow grains",
    80: "light showers",
    81: "showers",
    82: "violent showers",
    85: "snow showers",
    86: "heavy snow showers",
    95: "thunderstorm",
    96: "thunderstorm with hail",
    99: "thunderstorm with heavy hail",
}


def weather(
    *,
    units: Literal["metric", "imperial"] = "metric",
    language: str = "en",
    api_key: str | None = None,
    geocoding_url: str = "https://geocoding-api.open-meteo.com/v1/search",
    forecast_url: str = "https://api.open-meteo.com/v1/forecast",
) -> Tool:
    """Current weather and a daily forecast. `language` is that of place names."""
    if units not in _UNITS:
        raise ConfigError(f'weather has no units {units!r}; use "metric" or "imperial".')
    for url in (geocoding_url, forecast_url):
        checked_url(url, "weather")
    key = {"apikey": api_key} if api_key else {}

    async def forecast(
        place: Annotated[str, Field(min_length=2, max_length=100)],
        country: Annotated[str, Field(pattern="^[A-Za-z]{2}$")] | None = None,
        days: Annotated[int, Field(ge=1, le=16)] = 3,
    ) -> dict[str, Any]:
        """Get the current weather and the daily forecast for a place.

        Args:
            place: A town, such as "Ningbo" or "Springfield, Illinois".
            country: Its two-letter country code, if known.
            days: How many days, from today.
        """
        # Open-Meteo filters by country and region after it has counted, so ask for many.
        query = {"name": place, "count": 100, "language": language}
        places = await _get(
            geocoding_url, query | ({"countryCode": country.upper()} if country else {}) | key
        )
        located = [each for each in places.get("results", ()) if {"latitude", "longitude"} <= each.keys()]
        if not located:
            raise ToolError(f"No place called {place!r} was found. Try its full name, or its English one.")
        spot = {name: located[0][name] for name in ("latitude", "longitude")}
        wanted = {"current": _CURRENT, "daily": _DAILY, "timezone": "auto", "forecast_days": days}
        return _report(located, await _get(forecast_url, {**spot, **wanted, **_UNITS[units], **key}))

    made = tool(
        forecast, name="weather", effect="read_only", trust="untrusted", network=True, timeout=15, retries=1
    )
    made.secrets = list(key.values())
    return made


async def _get(url: str, params: dict[str, Any]) -> dict[str, Any]:
    reply = await request("Open-Meteo", "GET", url, params=params)
    body = reply.json()
    if reply.status != 200:
        raise reply.failure("Open-Meteo", (body or {}).get("reason"))
    if body is None:
        raise ToolError("Open-Meteo's reply broke off or is not JSON.", retryable=True)
    return body


def _report(places: list[dict[str, Any]], body: dict[str, Any]) -> dict[str, Any]:
    daily = body.get("daily", {})
    if not daily and not body.get("current"):
        raise ToolError("Open-Meteo has no weather for that place.")
    units = body.get("current_units", {}) | body.get("daily_units", {})
    return {
        "place": _name(places[0]),
        "timezone": body.get("timezone"),
        "current": _readings(body.get("current", {})),
        # A row for each day, so that a value is checked against its own date.
        "daily": [
            _readings(dict(zip(daily, row, strict=True))) for row in zip(*daily.values(), strict=False)
        ],
        "units": {
            name: unit for name, unit in _readings(units).items() if name not in ("time", "conditions")
        },
        "other_matches": [_name(place) for place in places[1:4]],
        "source": "Open-Meteo.com",
    }


def _name(place: dict[str, Any]) -> str:
    return ", ".join(dict.fromkeys(place[part] for part in ("name", "admin1", "country") if place.get(part)))


def _readings(values: dict[str, Any]) -> dict[str, Any]:
    # The height in a name, as in temperature_2m, would pass for a value in an audit.
    readings = {
        name.replace("_2m", "").replace("_10m", ""): value
        for name, value in values.items()
        if value is not None and name != "interval"
    }
    if conditions := _CONDITIONS.get(readings.pop("weather_code", -1)):
        readings["conditions"] = conditions
    return readings
