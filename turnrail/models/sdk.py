"""The OpenAI SDK's part in a call: the URL, the credentials and the error types."""

from collections.abc import Mapping
from typing import Any

import httpx2
from langchain_openai import AzureChatOpenAI, ChatOpenAI
from openai import APIStatusError
from openai._models import FinalRequestOptions

from turnrail.models.address import Address

_NO_KEY = "none"
_KEPT_HEADERS = ("authorization", "api-key", "user-agent")
_ACCOUNT_HEADERS = ("openai-organization", "openai-project")


class _Addressing:
    root_async_client: Any

    async def target(self, address: Address, path: str) -> tuple[str, dict[str, str]]:
        """The URL and headers that the SDK would send, less what it adds from the environment for OpenAI."""
        client = self.root_async_client
        options = FinalRequestOptions.construct(method="post", url=path)
        request = client._build_request(await client._prepare_options(options))
        kept: tuple[str, ...] = _KEPT_HEADERS if address.key else ("user-agent",)
        if address.is_openai:
            kept += _ACCOUNT_HEADERS
        headers = {name: request.headers[name] for name in kept if name in request.headers}
        return str(request.url), headers | {"content-type": "application/json"} | address.headers

    def error(self, url: str, status: int, headers: Mapping[str, str], body: bytes) -> APIStatusError:
        waits = {name: headers[name] for name in ("retry-after", "retry-after-ms") if name in headers}
        response = httpx2.Response(status, headers=waits, content=body, request=httpx2.Request("POST", url))
        return self.root_async_client._make_status_error_from_response(response)  # type: ignore[no-any-return]


class EndpointChat(_Addressing, ChatOpenAI):
    """`ChatOpenAI` for a caller that sends and reads the bytes itself."""


class AzureEndpointChat(_Addressing, AzureChatOpenAI):
    """The same for Azure's deployments."""


def build_chat(name: str, address: Address) -> EndpointChat | AzureEndpointChat:
    # There is always a key, so that the SDK does not look for one in the environment.
    common: dict[str, Any] = {"model": name, "default_query": address.query or None, "openai_proxy": None}
    # The SDK sends nothing, so it needs no connection pools, whose certificates take long to load.
    common["http_client"] = httpx2.Client(transport=httpx2.BaseTransport())
    common["http_async_client"] = httpx2.AsyncClient(transport=httpx2.AsyncBaseTransport())
    if address.api_version is None:
        return EndpointChat(base_url=address.url, api_key=address.key or _NO_KEY, **common)  # type: ignore[arg-type]
    common |= {"api_key": None, "azure_ad_token": None, "base_url": None}
    common["azure_ad_token_provider" if callable(address.key) else "api_key"] = address.key or _NO_KEY
    endpoint, _, deployment = address.url.removesuffix("/openai").partition("/openai/deployments/")
    return AzureEndpointChat(
        azure_endpoint=endpoint,
        azure_deployment=deployment or name,
        api_version=address.api_version,
        **common,
    )
