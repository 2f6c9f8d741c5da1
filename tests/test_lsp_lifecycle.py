"""`liquid lsp` with a client that speaks out of turn, or of files that are not OCaml."""

import json
import os
import subprocess
import sys
from pathlib import Path

NOT_INITIALIZED, INVALID_REQUEST = -32002, -32600
LAST = "let last a = a.(Array.length a - 1)\n"


def test_only_what_comes_in_its_turn_and_is_ocaml_is_served(tmp_path):
    def send(method, params=None, **id):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **id}).encode()
        server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        server.stdin.flush()

    def receive():
        headers = dict(line.split(b": ") for line in iter(server.stdout.readline, b"\r\n"))
        return json.loads(server.stdout.read(int(headers[b"Content-Length"])))

    def ask(method, params=None):
        send(method, params, id=method)
        answer = receive()
        assert answer["id"] == method
        return answer["error"]["code"] if "error" in answer else answer["result"]

    def uri(name):
        return (tmp_path / name).as_uri()

    def open_file(name, text):
        item = {"uri": uri(name), "languageId": "ocaml", "version": 1, "text": text}
        send("textDocument/didOpen", {"textDocument": item})

    def hover(name):
        at = {"textDocument": {"uri": uri(name)}, "position": {"line": 0, "character": 5}}
        return ask("textDocument/hover", at)

    command, pipe = [sys.executable, "-m", "liquid", "lsp"], subprocess.PIPE
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent)}
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=env) as server:
        open_file("early.ml", LAST)
        assert hover("early.ml") == ask("shutdown") == NOT_INITIALIZED
        assert "capabilities" in ask("initialize", {"capabilities": {}})
        assert ask("initialize", {"capabilities": {}}) == INVALID_REQUEST

        open_file("a.ml", LAST)
        assert receive()["params"]["uri"] == uri("a.ml")
        open_file("lexer.mll", "rule token = parse | eof { () }")
        open_file("parser.mly", "%token EOF\n%%")
        assert hover("lexer.mll") is None and hover("early.ml") is None
        open_file("b.ml", LAST)
        assert receive()["params"]["uri"] == uri("b.ml")

        assert ask("shutdown") is None
        open_file("late.ml", LAST)
        assert hover("a.ml") == ask("shutdown") == INVALID_REQUEST
        send("exit")
        assert server.stdout.read() == b"" and server.wait() == 0
