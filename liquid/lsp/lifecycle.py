"""What the protocol asks of a server before `initialize` and after `shutdown`."""

from __future__ import annotations

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidRequest, JsonRpcServerNotInitialized
from pygls.protocol import LanguageServerProtocol
from pygls.protocol.json_rpc import RPCMessage, RPCRequest


class Lifecycle(LanguageServerProtocol):
    """A request that is out of turn gets an error, and such a notification is dropped.

    pygls would run the early ones, and leave a late request waiting for ever.
    """

    def handle_message(self, message: RPCMessage) -> None:
        refusal = self._refusal(getattr(message, "method", None))
        if refusal is None:
            super().handle_message(message)
        elif isinstance(message, RPCRequest):
            self._send_response(message.id, error=refusal.to_response_error())

    def _refusal(self, method: str | None) -> JsonRpcException | None:
        if method in (None, types.EXIT):
            return None
        if self._shutdown:
            return JsonRpcInvalidRequest("the server has been shut down")
        initialized = self._workspace is not None
        if method == types.INITIALIZE:
            return (
                JsonRpcInvalidRequest("the server is initialized already") if initialized else None
            )
        return None if initialized else JsonRpcServerNotInitialized("`initialize` must come first")
