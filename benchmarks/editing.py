"""Timing the language server from a client's side."""

from __future__ import annotations

import asyncio
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient


def waits(path: Path, texts: Sequence[str], env: dict[str, str]) -> list[float]:
    """The seconds from opening the first text, and from each change to the next, to findings."""
    return asyncio.run(_session(path.as_uri(), texts, env))


async def _session(uri: str, texts: Sequence[str], env: dict[str, str]) -> list[float]:
    client, published = LanguageClient("benchmark", "1"), asyncio.Queue[int | None]()
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
        lambda params: published.put_nowait(params.version)
    )
    await client.start_io(sys.executable, "-m", "liquid", "lsp", env=env)
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    client.initialized(types.InitializedParams())
    found = []
    for version, text in enumerate(texts):
        start = time.perf_counter()
        if version == 0:
            item = types.TextDocumentItem(uri, "ocaml", version, text)
            client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            document = types.VersionedTextDocumentIdentifier(version, uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        while await published.get() != version:
            pass
        found.append(time.perf_counter() - start)
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return found
