"""What the docs show is what the product does."""

import re
import shlex
from pathlib import Path

import pytest

from liquid import cli

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "docs" / "examples"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = re.compile(rf"^```{language}(.*?)\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [block for page in PAGES for block in pattern.findall(page.read_text(encoding="utf-8"))]


SESSIONS = [
    step.partition("\n")[::2] for _, body in blocks("console") for step in body.split("$ ")[1:]
]


@pytest.mark.parametrize(("command", "shown"), SESSIONS, ids=[each for each, _ in SESSIONS])
def test_a_command_prints_what_is_shown(command, shown, capsys, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    program, *args = shlex.split(command)
    if program == "cat":
        print(Path(*args).read_text(encoding="utf-8"), end="")
    else:
        cli.run(args)
    assert capsys.readouterr().out == shown


def test_a_listing_is_its_file():
    listings = {name.strip(): body for name, body in blocks("ocaml") if name}
    assert listings == {path.name: path.read_text("utf-8") for path in EXAMPLES.glob("*.ml")}


def test_the_python_example_runs():
    ((_, code),) = blocks("python")
    assert "assert" in code
    exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
