"""The lifecycle of a model that has nothing to fetch, start or release."""

from turnrail.core.messages import ModelRequest
from turnrail.models.sizing import estimate_request


class AlwaysReady:
    def missing(self) -> None:
        return None

    async def download(self) -> None:
        """There are no weights."""

    async def start(self) -> None:
        """There is no health check."""

    async def stop(self) -> None:
        """Nothing is held open."""

    async def count_tokens(self, request: ModelRequest) -> int:
        return estimate_request(request)
