"""The wheel holds all that `liquid` needs, and runs away from the checkout."""

import configparser
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import liquid

pytest.importorskip("hatchling", reason="hatchling is not installed")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(folder)]
    subprocess.run(build, cwd=ROOT, check=True)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def test_the_wheel_holds_the_package_and_its_metadata_alone(site):
    names = {path.name for path in site.iterdir()}
    assert names == {"liquid", f"liquid_ml-{liquid.__version__}.dist-info"}


@pytest.mark.parametrize("folder", ["qualifiers", "liquid/specs/library"])
def test_the_wheel_holds_the_data_files(folder, site):
    shipped = {path.name for path in (site / "liquid" / folder.removeprefix("liquid/")).iterdir()}
    assert shipped == {path.name for path in (ROOT / folder).iterdir()}


def test_the_wheel_holds_the_exporter(site):
    path = "liquid/ocaml/export.ml"
    assert (site / path).read_bytes() == (ROOT / path).read_bytes()


def test_the_command_runs_from_the_wheel(site, tmp_path):
    points = configparser.ConfigParser()
    points.read(site.glob("*.dist-info/entry_points.txt"))
    module, function = points["console_scripts"]["liquid"].split(":")
    script = f"import {module} as m; print(m.__file__); m.{function}()"
    (tmp_path / "last.ml").write_text(
        "let last a = if Array.length a > 0 then a.(Array.length a - 1) else 0\n"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "check", "-q", "paper", "last.ml"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert Path(done.stdout.splitlines()[0]).is_relative_to(site)
    assert "last.ml: safe" in done.stdout
