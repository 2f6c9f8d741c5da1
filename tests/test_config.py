"""liquid.toml, and the tools that run `liquid` on a project: dune and pre-commit."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from liquid import cli
from liquid.config.reading import KEYS

ROOT = Path(__file__).parent.parent
DOCS = "".join(
    [(ROOT / "docs" / each).read_text(encoding="utf-8") for each in ("ci.md", "dune.md")]
)
HELPED = "let share d = 10 / d\nlet main () = share 2\n"


def documented(language):
    return re.search(rf"```{language}\n(.*?)```", DOCS, re.DOTALL)[1]


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode("latin-1"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write({"src/a.ml": HELPED})


@pytest.fixture
def run(capsys):
    return lambda line: (cli.run(line.split()), "".join(capsys.readouterr()))


@pytest.fixture
def shell(tmp_path_factory, monkeypatch):
    """Runs a command with this checkout's `liquid` on the PATH."""
    script = tmp_path_factory.mktemp("bin") / "liquid"
    script.write_text(f'#!/bin/sh\nPYTHONPATH="{ROOT}" exec "{sys.executable}" -m liquid "$@"\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent), prepend=os.pathsep)

    def call(*command):
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        return done.returncode, done.stdout + done.stderr

    return call


def test_the_file_is_found_from_the_paths_and_flags_override_it(run, monkeypatch, tmp_path_factory):
    write(
        {"liquid.toml": "\xef\xbb\xbf# caf\xe9\r\nlibrary = true\r\njobs = 1\r\ncache = false\r\n"}
    )
    source = Path("src/a.ml").resolve()
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert run(f"check {source}")[0] == 1
    assert not Path(os.environ["LIQUID_CACHE_DIR"]).exists()
    for flag in "--no-library", "--no-config", "--entry main":
        assert run(f"check {flag} {source}")[0] == 0


def test_a_list_of_flags_replaces_the_file_s(run):
    write({"other.toml": 'entries = ["share"]\nstrict = true'})
    assert run("check --config other.toml")[0] == 1
    status, out = run("check --config other.toml --entry main --ideal")
    assert status == 0 and "entries: main\n" in out


def test_paths_are_relative_to_the_file(run, monkeypatch):
    settings = 'paths = ["src"]\nqualifiers = ["q/my.quals", "paper"]\ninclude = ["q"]'
    write({"liquid.toml": settings, "q/my.quals": "0 < v\n", "doc/b.ml": "let"})
    monkeypatch.chdir("doc")
    status, out = run("check")
    assert status == 0 and "../src/a.ml: safe" in out


def test_other_commands_read_it(run):
    plain = run("horn src/a.ml")
    write({"liquid.toml": "library = true"})
    assert plain != run("horn src/a.ml") == run("horn --no-config --library src/a.ml")
    assert run("overhead")[0] == 1


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("librar = true", "did you mean `library`?"),
        ("[tool]", "no setting `tool`"),
        ("certificate = true", "no setting"),
        ('paths = "src"', "must be a list"),
        ("timeout = nan", "must be a number"),
        ("jobs = true", "must be a whole number"),
        ("strict = true", "exclude each other"),
        ("types = yes", "not TOML"),
        ("paths = [", "not TOML"),
    ],
)
def test_a_mistake_is_located(setting, complaint, run):
    write({"liquid.toml": f"ideal = true\n{setting}\n"})
    status, out = run("check src")
    assert status == 2 and out.startswith('File "liquid.toml", line 2') and complaint in out


def test_two_projects_are_not_mixed(run):
    write({"b/liquid.toml": "ideal = true", "b/b.ml": HELPED})
    status, out = run("check src b")
    assert status == 2 and "not under the same liquid.toml" in out


def test_every_key_is_documented():
    assert [key for key in KEYS if f"`{key}`" not in DOCS] == []


def test_a_plain_check_imports_none_of_this(shell, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    status, out = shell("liquid", "check", "src")
    assert status == 0 and "liquid.config" in out
    assert not re.findall(r"tomllib|liquid\.(?:config|triage)\.\w+|render\.(?:html|sarif)", out)


@pytest.mark.skipif(not shutil.which("dune"), reason="dune is not installed")
@pytest.mark.parametrize("sandbox", ["none", "copy", "symlink"])
def test_the_dune_rule(sandbox, shell, run):
    write({"dune-project": "(lang dune 2.0)", "src/dune": "(library (name a))"})
    write({"dune": documented("dune"), "liquid.toml": documented("toml")})
    write({"src/b.ml": "let get a i = a.(i)\n"})
    assert run("check --write-baseline liquid.baseline")[0] == 0
    build = "dune", "test", "--root=.", f"--sandbox={sandbox}"
    status, out = shell(*build)
    assert status == 0 and "1 in the baseline" in out, out
    assert "front end: ocaml" in out or sandbox != "none"
    write({"src/a.mlq": "val share : {d:int | 2 < d} -> int\n"})
    status, out = shell(*build)
    assert status == 1 and 'File "src/a.ml", line 2' in out
    assert Path("_build/default/src/a.ml").exists() and "_build" not in run("check .")[1]


def test_the_pre_commit_hook(shell, monkeypatch, tmp_path_factory):
    pytest.importorskip("pre_commit", reason="pre-commit is not installed")
    yaml = pytest.importorskip("yaml")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.mktemp("pre-commit")))
    pre_commit = sys.executable, "-m", "pre_commit"
    manifest = ROOT / ".pre-commit-hooks.yaml"
    assert shell(*pre_commit, "validate-manifest", str(manifest))[0] == 0
    (hook,) = yaml.safe_load(manifest.read_text())
    hook["language"] = "system"  # or else it would install liquid, from the network
    write({".pre-commit-config.yaml": yaml.dump({"repos": [{"repo": "local", "hooks": [hook]}]})})
    write({"liquid.toml": 'paths = ["src"]', "src/b.ml": "let x = A.share 0\n"})
    shell("git", "init")
    status, out = shell(*pre_commit, "run", "--files", "src/b.ml")
    assert status == 1 and 'File "src/a.ml", line 1' in out
    write({"src/b.ml": "let x = A.share 1\n"})
    status, out = shell(*pre_commit, "run", "--files", "src/b.ml")
    assert status == 0 and "Passed" in out
