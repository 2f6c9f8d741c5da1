"""`liquid lsp`, through a real client."""

import asyncio
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import pytest_asyncio
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities

import liquid
from liquid.lsp import neighbours

ROOT = Path(__file__).parent.parent
LAST = "let last a = a.(Array.length a - 1)\n"
GUARDED = "let last a = if Array.length a > 0 then a.(Array.length a - 1) else 0\n"
ERROR, WARNING, _, HINT = types.DiagnosticSeverity

pytestmark = pytest.mark.asyncio(loop_scope="module")


class Editor:
    def __init__(self, client):
        self.client, self.folder, self.versions, self.published = client, None, {}, []
        self.news = asyncio.Event()

    @staticmethod
    async def start(encoding, cache):
        env = os.environ | {
            "PYTHONPATH": str(ROOT),
            "LIQUID_CACHE_DIR": str(cache),
            "XDG_STATE_HOME": str(cache),
        }
        config = ClientServerConfig([sys.executable, "-m", "liquid", "lsp"], LanguageClient, env)
        editor = Editor(await config.start())
        editor.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda p: editor.hear(p))
        capabilities = client_capabilities("visual-studio-code")
        capabilities.general = types.GeneralClientCapabilities(position_encodings=encoding)
        await editor.client.initialize_session(types.InitializeParams(capabilities))
        return editor

    async def stop(self):
        await self.client.shutdown_session()
        await self.client.stop()

    def hear(self, params):
        self.published.append(params)
        self.news.set()

    def document(self, name):
        return types.TextDocumentIdentifier(name if ":" in name else (self.folder / name).as_uri())

    def write(self, name, text):
        uri = self.document(name).uri
        version = self.versions[name] = self.versions.get(name, 0) + 1
        if version == 1:
            item = types.TextDocumentItem(uri, "ocaml", version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            which = types.VersionedTextDocumentIdentifier(version, uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(which, [change]))

    def close(self, name):
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))
        del self.versions[name]

    async def findings(self, name):
        """The next that are published for its present version."""
        wanted = self.document(name).uri, self.versions[name]
        async with asyncio.timeout(100):
            while not (found := [p for p in self.published if (p.uri, p.version) == wanted]):
                self.news.clear()
                await self.news.wait()
        self.published.remove(found[0])
        return list(found[0].diagnostics)

    async def check(self, name, text):
        self.write(name, text)
        return await self.findings(name)

    async def hover(self, name, line, column):
        params = types.HoverParams(self.document(name), types.Position(line, column))
        hover = await self.client.text_document_hover_async(params)
        return hover and hover.contents.value.removeprefix("```ocaml\n").removesuffix("\n```")

    async def lenses(self, name):
        params = types.CodeLensParams(self.document(name))
        lenses = await self.client.text_document_code_lens_async(params)
        return [await self.client.code_lens_resolve_async(each) for each in lenses]

    async def insertions(self, name, line):
        at = types.Position(line, 0)
        params = types.CodeActionParams(
            self.document(name), types.Range(at, at), types.CodeActionContext([])
        )
        actions = await self.client.text_document_code_action_async(params)
        return [edit for each in actions for edit in each.edit.changes[self.document(name).uri]]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def session(tmp_path_factory):
    editor = await Editor.start(None, tmp_path_factory.mktemp("cache"))
    yield editor
    await editor.stop()


@pytest.fixture
def editor(session, tmp_path):
    session.folder = tmp_path
    yield session
    for name in list(session.versions):
        session.close(name)
    session.published.clear()


def place(ranged):
    start, end = ranged.range.start, ranged.range.end
    return start.line, start.character, end.line, end.character


async def test_findings_follow_the_unsaved_text(editor):
    (editor.folder / "a.ml").write_text(GUARDED)
    (found,) = await editor.check("a.ml", LAST)
    assert (found.code, found.severity, place(found)) == ("index", ERROR, (0, 13, 0, 35))
    assert "failing call: last [||]" in found.message
    assert await editor.check("a.ml", GUARDED) == []
    assert len(await editor.check("untitled:Untitled-1", LAST)) == 1


@pytest.mark.parametrize(
    "text", ["let f x = (x +", "let f = 1 + true", "(* open", 'let s = "', "\0", "let € = 1"]
)
async def test_broken_text_is_a_diagnostic(editor, text):
    (found,) = await editor.check("a.ml", text)
    assert (found.code, found.severity) == ("error", ERROR)
    assert await editor.hover("a.ml", 0, 4) is None
    assert not await editor.lenses("a.ml") and not await editor.insertions("a.ml", 0)
    assert await editor.check("a.ml", GUARDED) == []


@pytest.mark.parametrize(
    ("before", "line", "column"),
    [
        ("(* é😀 *) ", 0, 10),
        ("\ufeff", 0, 1),
        ("\ufeff(* é *)\r\n\r\n\t", 2, 1),
        ("(* a\rb😀 *) ", 1, 7),
        ("(* \f\u2028\x85 *) ", 0, 10),
        ("(* \ud83d *) ", 0, 8),
    ],
    ids=["astral", "BOM", "CRLF", "lone CR", "no line ends", "half a pair"],
)
async def test_columns_count_utf16(editor, before, line, column):
    (found,) = await editor.check("a.ml", before + LAST)
    assert place(found) == (line, column + 13, line, column + 35)
    assert await editor.hover("a.ml", line, column + 33) == "{v:int | v = 1}"
    assert await editor.hover("a.ml", line, 999) is await editor.hover("a.ml", 99, 0) is None


async def test_another_encoding_can_be_negotiated(tmp_path):
    editor = await Editor.start(["utf-8", "utf-16"], tmp_path)
    editor.folder = tmp_path
    (found,) = await editor.check("a.ml", "(* é😀 *) " + LAST)
    hover = await editor.hover("a.ml", 0, 13 + 33)
    await editor.stop()
    assert place(found) == (0, 26, 0, 48) and hover == "{v:int | v = 1}"
    assert editor.client._server.returncode == 0


async def test_a_file_is_checked_with_its_neighbours(editor):
    (editor.folder / "util.ml").write_text("let first a = a.(0)\n")
    (editor.folder / "other.ml").write_text("let broken = (\n")
    (editor.folder / "liquid.toml").write_text("program = true\n")
    assert await editor.check("main.ml", "let x = Util.first [| 1 |]\n") == []
    assert await editor.check("util.ml", "let first a = a.(0)\n") == []
    editor.write("main.ml", "let x : int = Util.first [||]\n")
    (found,) = await editor.findings("util.ml")
    assert found.related_information[0].location.uri == editor.document("main.ml").uri
    (error,) = await editor.check("util.mli", "val first : (\n")
    (same,) = await editor.findings("util.ml")
    assert error.message in same.message and "util.mli, line" in same.message


async def test_a_dune_project_is_one_whole(editor):
    for name, text in ("dune-project", ""), ("lib/util.ml", "let one = 1\n"), ("bin/dune", ""):
        (editor.folder / name).parent.mkdir(exist_ok=True)
        (editor.folder / name).write_text(text)
    assert await editor.check("bin/main.ml", "let x = 5 / Util.one\n") == []


async def test_settings_comments_and_the_baseline_are_honoured(editor):
    (editor.folder / "a.ml").write_text(LAST)
    (editor.folder / "b.ml").write_text("let go () = 1\n")
    (editor.folder / "liquid.toml").write_text('ideal = true\nentries = ["go"]\n')
    assert await editor.check("a.ml", "let f x = assert (x + 1 > x)\n") == []
    assert await editor.check("a.ml", "(* liquid-ignore index: never empty *)\n" + LAST) == []
    command = [sys.executable, "-m", "liquid", "check", "--write-baseline", editor.folder / "known"]
    subprocess.run([*command, editor.folder], cwd=ROOT, capture_output=True, check=True)
    (editor.folder / "liquid.toml").write_text('baseline = "known"\n')
    assert [each.severity for each in await editor.check("a.ml", "\n" + LAST)] == [HINT]
    (editor.folder / "liquid.toml").write_text("idael = true\n")
    editor.client.text_document_did_save(types.DidSaveTextDocumentParams(editor.document("a.ml")))
    (found,) = await editor.findings("a.ml")
    assert "liquid.toml, line 1: there is no setting `idael`" in found.message


async def test_stale_work_is_dropped(editor):
    editor.write("a.ml", (ROOT / "benchmarks" / "red_black.ml").read_text() * 20)
    hover = asyncio.create_task(editor.hover("a.ml", 0, 0))
    await asyncio.sleep(0.3)
    for _ in range(5):
        editor.write("a.ml", GUARDED)
    assert len(await editor.check("a.ml", LAST)) == 1
    with pytest.raises(JsonRpcException) as refusal:
        await hover
    assert refusal.value.code == types.LSPErrorCodes.ContentModified
    assert [each for each in editor.published if each.uri == editor.document("a.ml").uri] == []


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the worker in /proc")
@pytest.mark.parametrize("blow", ["SIGKILL", "SIGSTOP"])
async def test_a_dead_or_stuck_worker_is_replaced(editor, blow):
    await editor.check("a.ml", GUARDED)
    tasks = Path(f"/proc/{editor.client._server.pid}/task")
    children = [pid for each in tasks.glob("*/children") for pid in each.read_text().split()]
    (worker,) = [p for p in children if b"spawn_main" in Path(f"/proc/{p}/cmdline").read_bytes()]
    os.kill(int(worker), getattr(signal, blow))
    editor.write("a.ml", GUARDED + "\n")
    await asyncio.sleep(0.1)
    assert [each.code for each in await editor.check("a.ml", LAST)] == ["index"]


async def test_hover_shows_expressions_and_variables(editor):
    text = "let clear a =\n  for i = 1 to Array.length a do\n    a.(i - 1) <- 0\n  done\n"
    editor.write("a.ml", text)
    assert await editor.hover("a.ml", 0, 5) == "clear : a:int array -> unit"
    assert await editor.hover("a.ml", 1, 6) == "i : {v:int | 0 < v && v <= len a}"
    assert await editor.hover("a.ml", 2, 9) == "{v:int | 0 <= v && v = i - 1 && v < len a}"


async def test_a_lens_shows_a_signature_and_inserts_it(editor):
    editor.write("a.ml", "let get a i = a.(i)\nlet one = get [| 1 |] 0\n")
    get, _ = await editor.lenses("a.ml")
    assert place(get) == (0, 4, 0, 7)
    assert get.command.title == "get : {a:'a array | len a = 1} -> {i:int | i = 0} -> 'a"
    edits = []

    @editor.client.feature(types.WORKSPACE_APPLY_EDIT)
    def apply(params):
        edits.extend(*params.edit.changes.values())
        return types.ApplyWorkspaceEditResult(True)

    click = types.ExecuteCommandParams(get.command.command, get.command.arguments)
    await editor.client.workspace_execute_command_async(click)
    assert [each.new_text for each in edits] == [f"(*@ val {get.command.title} *)\n"]


@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [
        ("module M = struct\r\n\t", "let zero () = 0\r\nend\r\n", "zero : {}\r\n\t"),
        ("let rec f x = zero ()\n", "and zero () = 0\n", "zero : {}\n"),
        ("(* é *) module M = struct ", "let ( * ) () = 0 end", "( * ) : {} "),
        ("\ufeff", "let zero () = 0", "zero : {}\n"),
    ],
)
async def test_an_inserted_val_fits_the_file(editor, before, after, shown):
    editor.write("a.ml", before + after)
    line, column = before.count("\n"), len(before.rpartition("\n")[2])
    (edit,) = await editor.insertions("a.ml", line)
    assert place(edit) == (line, column, line, column)
    assert edit.new_text == "(*@ val " + shown.format("unit -> {v:int | v = 0} *)")
    text = before + edit.new_text + after
    assert await editor.check("a.ml", text) == []
    assert not await editor.insertions("a.ml", line + edit.new_text.count("\n"))
    wrong = liquid.check(text=text.replace("() = 0", "() = 1"))
    assert [check.status for check in wrong.files[0].findings] == ["refuted"]


async def test_in_a_large_program_the_nearest_files_answer_first(editor):
    padding = f"(* {'x' * neighbours.LARGE_PROGRAM} *)\n"
    files = {
        "table.mli": "val first : int array -> int",
        "table.ml": "let first a = Array.length a",
        "far.ml": padding + "let _ = Table.first [||]\nlet _ = Thread.create ignore ()",
        "user.ml": "let _ = Near.share 1",
    }
    for name, text in files.items():
        (editor.folder / name).write_text(text)
    text = "(* Unlike Far *)\nlet share n = Table.first [||] / n\nlet _ = share 0\n"
    texts = {str(editor.folder / "near.ml"): text}
    program = sorted([*map(str, editor.folder.glob("*.ml")), *texts])
    nearest = neighbours.nearest(*texts, program, texts)
    assert [Path(each).name for each in nearest] == ["near.ml", "table.ml", "user.ml"]

    (early,) = await editor.check("near.ml", text)
    (final,) = await editor.findings("near.ml")
    assert place(early) == place(final) and early.range.start.line == 1
    assert "int" in await editor.hover("near.ml", 1, 10)
