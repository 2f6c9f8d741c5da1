"""The packages are layered. Imports count wherever they stand, in functions or for mypy alone."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "liquid"
# Each may import only those before it.
ORDER = """
    base options report logic syntax typed specs ml ocaml core refine solve witness driver
    describe explain tools config triage render api lsp cli
""".split()  # noqa: SIM905
PATHS = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(PACKAGE.rglob("*.py"))
}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            for name in [f"{node.module}.{alias.name}" for alias in node.names]:
                if name != "liquid.__version__":
                    yield name if name in PATHS else node.module


IMPORTS = {module: set(imported(path)) for module, path in PATHS.items()}


def layer(module):
    """That of `liquid` itself is `api`, which it exports."""
    return "api" if module == "liquid" else module.split(".")[1]


def layers_used_by(name):
    used = [each for module in PATHS if layer(module) == name for each in IMPORTS[module]]
    return {layer(each) for each in used if each in PATHS}


def test_the_order_has_every_layer():
    assert sorted(ORDER) == sorted({layer(module) for module in PATHS} - {"__main__"})


@pytest.mark.parametrize("name", ORDER)
def test_a_layer_imports_only_earlier_ones(name):
    assert layers_used_by(name) <= set(ORDER[: ORDER.index(name) + 1])


def test_no_modules_import_each_other_in_a_circle():
    assert set(TopologicalSorter(IMPORTS).static_order()) >= PATHS.keys()


def test_few_modules_are_outside_the_packages():
    assert len(list(PACKAGE.glob("*.py"))) <= 5


def test_only_the_solver_talks_to_z3():
    users = [module for module in PATHS if any(n.split(".")[0] == "z3" for n in IMPORTS[module])]
    assert {layer(module) for module in users} == {"solve"}


def test_generating_and_solving_meet_only_in_the_logic():
    assert "solve" not in layers_used_by("refine")
    assert layers_used_by("solve") <= {"base", "logic", "solve"}
