"""current_time."""

from datetime import datetime
from difflib import get_close_matches
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import Field

from turnrail.core.errors import ConfigError
from turnrail.tools.context import ToolError
from turnrail.tools.declaration import Tool, tool


def current_time(timezone: str | None = None) -> Tool:
    """The clock. `timezone` is for calls that name none; the default is this machine's."""
    try:
        default = _zone(str(timezone)) if timezone else None
    except ToolError as error:
        raise ConfigError(str(error)) from None

    def now(timezone: Annotated[str, Field(max_length=64)] | None = None) -> dict[str, str]:
        """Get the current date and time.

        Args:
            timezone: An IANA name such as Asia/Shanghai. Leave it out for local time.
        """
        zone = _zone(timezone) if timezone else default
        moment = datetime.now().astimezone() if zone is None else datetime.now(zone)
        return {
            "datetime": moment.isoformat(timespec="seconds"),
            "date": moment.date().isoformat(),
            "time": f"{moment:%H:%M:%S}",
            "weekday": f"{moment:%A}",
            "timezone": str(moment.tzinfo),
        }

    return tool(now, name="current_time", effect="read_only", trust="local")


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        zones = sorted(available_timezones())
    wanted = name.strip().lower().replace(" ", "_")
    if same := [zone for zone in zones if zone.lower() == wanted]:
        return ZoneInfo(same[0])
    close = [zone for zone in zones if zone.lower().endswith(f"/{wanted}")] or get_close_matches(name, zones)
    raise ToolError(
        f"There is no time zone {name!r}; use an IANA name such as {', '.join(close) or 'Europe/Paris'}."
    )
