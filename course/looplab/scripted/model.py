"""The engine with the SDK's two clients. The SDK is imported when one is first asked for."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from looplab.scripted.calls import Call
from looplab.scripted.engine import Engine
from looplab.scripted.scripts import Script

if TYPE_CHECKING:
    import anthropic


class ScriptedModel(Engine):
    """Serves `script` in order, to `client` or `async_client`.

    A script is a list of replies or a function from the request to a reply. It may also be a dict
    of those, one for each conversation, keyed by a phrase of its first message. `seed` decides
    where streams are split. `on_call` sees each call before its answer leaves, and the async
    client then awaits `gate`, which can hold it back.
    """

    def __init__(
        self,
        script: Script,
        *,
        seed: int | str = 0,
        on_call: Callable[[Call], None] | None = None,
        gate: Callable[[Call], Awaitable[None]] | None = None,
    ) -> None:
        super().__init__(script, seed=seed, on_call=on_call)
        self.gate = gate
        self._client: anthropic.Anthropic | None = None
        self._async_client: anthropic.AsyncAnthropic | None = None

    @property
    def client(self) -> "anthropic.Anthropic":
        """A real client that can only reach this script. A new one, if the last was closed."""
        from looplab.scripted.clients import client_of

        if self._client is None or self._client.is_closed():
            self._client = client_of(self)
        return self._client

    @client.setter
    def client(self, client: "anthropic.Anthropic") -> None:
        self._client = client

    @property
    def async_client(self) -> "anthropic.AsyncAnthropic":
        """The same, for async code."""
        from looplab.scripted.clients import async_client_of

        if self._async_client is None or self._async_client.is_closed():
            self._async_client = async_client_of(self, self._held)
        return self._async_client

    @async_client.setter
    def async_client(self, client: "anthropic.AsyncAnthropic") -> None:
        self._async_client = client

    async def _held(self, call: Call) -> None:
        if self.gate:
            await self.gate(call)
