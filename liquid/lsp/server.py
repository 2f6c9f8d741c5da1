"""The protocol: what an editor sends, and what it gets back."""

from __future__ import annotations

import asyncio
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified, JsonRpcInternalError
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

from liquid import __version__
from liquid.base.diagnostics import InputError
from liquid.base.files import read
from liquid.base.record import Record
from liquid.lsp.answering import Fault
from liquid.lsp.diagnostics import diagnostics, fault
from liquid.lsp.documents import Document, well_formed
from liquid.lsp.lifecycle import Lifecycle
from liquid.lsp.neighbours import program_of
from liquid.lsp.snapshot import Signature, Snapshot
from liquid.lsp.worker import Outdated, Worker
from liquid.report import FileReport, Location
from liquid.syntax.tokens import value_name

INSERT_VAL = "liquid.insertVal"
NOT_OCAML = (".mll", ".mly")  # which editors send to an OCaml server all the same


class _Buffer(Record):
    uri: str
    version: int
    text: str


class Server:
    def __init__(self) -> None:
        self._worker = Worker()
        self._buffers: dict[str, _Buffer] = {}  # by path
        self._unchecked: list[str] = []  # programs, the most urgent first
        self._groups: dict[str, set[str]] = {}  # those that each was last checked with
        self._checking: asyncio.Task[None] | None = None
        self._resolving = asyncio.Lock()  # one lens at a time, so that a hover can get in between
        self._shut_down = False
        # Whole texts, since pygls applies an edit by lines that are not the protocol's.
        self._lsp = lsp = LanguageServer(
            "liquid", __version__, types.TextDocumentSyncKind.Full, protocol_cls=Lifecycle
        )
        actions = types.CodeActionOptions([types.CodeActionKind.RefactorRewrite])
        for method, handler, offered in (
            (types.TEXT_DOCUMENT_DID_OPEN, self._opened, None),
            (types.TEXT_DOCUMENT_DID_CHANGE, self._changed, None),
            (types.TEXT_DOCUMENT_DID_CLOSE, self._closed, None),
            (types.TEXT_DOCUMENT_DID_SAVE, self._disk_changed, None),
            (types.WORKSPACE_DID_CHANGE_WATCHED_FILES, self._disk_changed, None),
            (types.TEXT_DOCUMENT_HOVER, self._hover, None),
            (types.TEXT_DOCUMENT_CODE_LENS, self._lenses, None),
            (types.CODE_LENS_RESOLVE, self._resolve, None),
            (types.TEXT_DOCUMENT_CODE_ACTION, self._actions, actions),
            (types.SHUTDOWN, self._shutdown, None),
        ):
            lsp.feature(method, offered)(partial(handler))  # pygls sets attributes on it
        lsp.command(INSERT_VAL)(partial(self._insert_val))

    def run(self) -> int:
        """Serves on the standard streams, and returns the exit status that the protocol asks."""
        logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_news)
        try:
            with open(os.dup(sys.stdout.fileno()), "wb") as output:  # which pygls closes
                self._lsp.start_io(stdout=output)
        finally:
            self._worker.close()
        return 0 if self._shut_down else 1

    def _shutdown(self, _: None) -> None:
        self._shut_down = True
        if self._checking:
            self._checking.cancel()

    # Findings

    def _opened(self, params: types.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        self._edit(document.uri, document.version, document.text)

    def _changed(self, params: types.DidChangeTextDocumentParams) -> None:
        uri, version = params.text_document.uri, params.text_document.version
        self._edit(uri, version, self._lsp.workspace.get_text_document(uri).source)

    def _closed(self, params: types.DidCloseTextDocumentParams) -> None:
        path = _path(params.text_document.uri)
        if buffer := self._buffers.pop(path, None):
            self._publish(buffer, [])
            self._recheck(self._affected_by(path))

    def _disk_changed(self, _: object) -> None:
        self._recheck([program_of(path) for path in reversed(self._buffers)])

    def _edit(self, uri: str, version: int, text: str) -> None:
        path = _path(uri)
        if path.endswith(NOT_OCAML):
            return
        self._buffers.pop(path, None)
        self._buffers[path] = _Buffer(uri, version, well_formed(text))
        self._recheck(self._affected_by(path))

    def _affected_by(self, path: str) -> list[str]:
        program = program_of(path)
        return [program, *self._groups.get(program, ())]

    def _recheck(self, programs: Sequence[str]) -> None:
        self._worker.update({path: each.text for path, each in self._buffers.items()})
        shown = {program_of(path) for path in self._buffers}
        self._unchecked = [p for p in dict.fromkeys([*programs, *self._unchecked]) if p in shown]
        if self._checking:
            self._checking.cancel()
        self._checking = asyncio.create_task(self._check())

    async def _check(self) -> None:
        """Any edit cancels this, so what it publishes is of the present texts."""
        while self._unchecked:
            program = self._unchecked[0]
            done = {program}
            try:
                self._show(await self._worker.ask(Snapshot.early_findings, program))
                reports = await self._worker.ask(Snapshot.findings, program)
            except Fault as failure:
                for buffer in self._buffers_of(program).values():
                    self._publish(buffer, [fault(str(failure))])
            else:
                done.update([report.path for report in reports])
                self._show(reports)
            self._groups.update(dict.fromkeys(done, done))
            self._unchecked = [each for each in self._unchecked if each not in done]

    def _show(self, reports: Sequence[FileReport]) -> None:
        document = cache(self._document)

        def locate(at: Location) -> types.Location:
            buffer = self._buffers.get(at.path)
            uri = buffer.uri if buffer else from_fs_path(os.path.abspath(at.path)) or at.path
            return types.Location(uri, document(at.path).range(at))

        for report in reports:
            for path, buffer in self._buffers_of(report.path).items():
                self._publish(buffer, diagnostics(report, path, locate))

    def _publish(self, buffer: _Buffer, found: list[types.Diagnostic]) -> None:
        params = types.PublishDiagnosticsParams(buffer.uri, found, buffer.version)
        self._lsp.text_document_publish_diagnostics(params)

    def _buffers_of(self, program: str) -> dict[str, _Buffer]:
        return {path: each for path, each in self._buffers.items() if program_of(path) == program}

    def _document(self, path: str) -> Document:
        content = b""
        if path in self._buffers:
            content = self._buffers[path].text.encode()
        else:
            with suppress(InputError):  # which is then the finding
                content = read(path).text.encode("latin-1")
        return Document(content, self._lsp.workspace.position_encoding or "utf-16")

    # Types

    def _open_program(self, uri: str) -> str | None:
        path = _path(uri)
        return path if path in self._buffers and path == program_of(path) else None

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        if not (path := self._open_program(params.text_document.uri)):
            return None
        document = self._document(path)
        with _protocol_errors():
            hover = await self._worker.ask(Snapshot.hover, path, document.offset(params.position))
        if hover is None:
            return None
        able = self._lsp.client_capabilities.text_document
        formats = able.hover.content_format if able and able.hover else None
        content = types.MarkupContent(types.MarkupKind.PlainText, hover.text)
        if types.MarkupKind.Markdown in (formats or ()):
            content = types.MarkupContent(types.MarkupKind.Markdown, f"```ocaml\n{hover.text}\n```")
        return types.Hover(content, document.range(hover.location))

    async def _lenses(self, params: types.CodeLensParams) -> list[types.CodeLens]:
        """They have no text yet, so that only those in view need be worked out."""
        uri = params.text_document.uri
        if not (path := self._open_program(uri)):
            return []
        document = self._document(path)
        with _protocol_errors():
            exported = await self._worker.ask(Snapshot.exported, path)
        version = self._buffers[path].version
        return [
            types.CodeLens(document.range(at), data=[uri, version, name])
            for name, at in exported.items()
        ]

    async def _resolve(self, lens: types.CodeLens) -> types.CodeLens:
        uri, version, name = lens.data or ("", 0, "")
        async with self._resolving:
            with _protocol_errors():
                path = self._open_program(uri)
                if not path or self._buffers[path].version != version:
                    raise Outdated
                signature = await self._worker.ask(Snapshot.signature, path, name)
        lens.command = types.Command(f"{value_name(name)} has no inferred type", "")
        if signature:
            lens.command.title = f"{value_name(name)} : {signature.value.marked}"
            if signature.insertion:
                lens.command.command, lens.command.arguments = INSERT_VAL, [uri, name]
        return lens

    async def _actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        """For each definition whose name is on the first line of the range."""
        if not (path := self._open_program(params.text_document.uri)):
            return []
        document, actions = self._document(path), []
        with _protocol_errors():
            for name, at in (await self._worker.ask(Snapshot.exported, path)).items():
                if document.range(at).start.line != params.range.start.line:
                    continue
                signature = await self._worker.ask(Snapshot.signature, path, name)
                if signature and (edit := await self._val_edit(path, signature)):
                    caveat = ", which holds in the ideal model only" * signature.value.ideal_only
                    title = f"Insert the inferred val of {value_name(name)}{caveat}"
                    kind = types.CodeActionKind.RefactorRewrite
                    actions.append(types.CodeAction(title, kind, edit=edit))
        return actions

    async def _insert_val(self, uri: str, name: str) -> None:
        edit = None
        with _protocol_errors():
            path = self._open_program(uri)
            if path and (signature := await self._worker.ask(Snapshot.signature, path, name)):
                edit = await self._val_edit(path, signature)
        if edit:
            await self._lsp.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit))
        else:
            message = f"The type of {value_name(name)} cannot be declared at its definition."
            self._lsp.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))

    async def _val_edit(self, path: str, signature: Signature) -> types.WorkspaceEdit | None:
        insertion = signature.insertion
        if insertion is None or not await self._worker.ask(Snapshot.admits, path, insertion):
            return None
        at = self._document(path).position(insertion.offset)
        edit = types.TextEdit(types.Range(at, at), insertion.text)
        return types.WorkspaceEdit({self._buffers[path].uri: [edit]})


def _path(uri: str) -> str:
    """A text that has no file is named by its URI. Folders are resolved, as for liquid.toml."""
    if (path := to_fs_path(uri)) is None:
        return uri
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def _is_news(record: logging.LogRecord) -> bool:
    """pygls logs every refusal with a traceback, and each keystroke may cause one."""
    return not (record.exc_info and isinstance(record.exc_info[1], JsonRpcContentModified))


@contextmanager
def _protocol_errors() -> Iterator[None]:
    try:
        yield
    except Outdated:
        raise JsonRpcContentModified("the text has changed") from None
    except Fault as failure:
        raise JsonRpcInternalError(str(failure)) from None
