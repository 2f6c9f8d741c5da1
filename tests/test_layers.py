"""The package is layered as docs/architecture.md draws it."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "liquid"
BASE = {"record", "graphs", "collector", "clock", "source", "diagnostics"}
PASSES = {"logic", "syntax", "ml", "core", "refine", "solve"}
DRIVING = {"options", "inputs", "units", "project", "pipeline", "results", "report", "explain"}
DRIVING |= {"layout"}
ALLOWED = {
    **{name: set() for name in BASE | {"logic", "syntax", "options", "report"}},
    "ml": {"syntax"},
    "core": {"logic", "syntax", "ml"},
    "refine": {"logic", "syntax", "ml", "core"},
    "solve": {"logic"},
    "explain": PASSES,
    "witness": {"logic", "syntax", "ml", "core", "solve"},
    "inputs": {"options"},
    "dune": {"inputs"},
    "layout": {"inputs", "dune"},
    "units": {"syntax", "ml", "inputs"},
    "resolution": {"inputs", "layout", "units"},
    "project": {"syntax", "ml", "options", "inputs", "layout", "units", "resolution"},
    "pipeline": PASSES | {"options", "inputs", "units"},
    "attempt": PASSES | {"pipeline"},
    "overflow": PASSES | {"pipeline", "attempt"},
    "verification": PASSES | {"pipeline", "attempt", "overflow", "witness"},
    "value_types": PASSES | {"units", "pipeline", "report", "explain"},
    "hovers": PASSES | DRIVING | {"verification", "value_types", "slices"},
    "outcomes": PASSES
    | {"pipeline", "report", "explain", "attempt", "verification", "descriptions"},
    "results": PASSES | {"options", "units", "pipeline", "report", "outcomes", "descriptions"},
    "overlaps": {"ml", "pipeline"},
    "slices": PASSES | {"units", "pipeline", "overlaps"},
    "descriptions": PASSES
    | DRIVING
    | {"verification", "overlaps", "slices", "value_types", "hovers"},
    "jobs": set(),
    "sharing": {"units", "pipeline", "jobs"},
    "cache": {"report"},
    "remembering": PASSES | DRIVING | {"cache"},
    "schedule": DRIVING | {"outcomes", "slices", "sharing", "remembering"},
    "checking": DRIVING | {"schedule"},
    "analysis": DRIVING | {"remembering", "checking"},
    "overhead": PASSES | DRIVING | {"checking", "schedule", "verification"},
    "suggestions": PASSES | {"pipeline", "report", "explain"},
    "optimize": PASSES | DRIVING | {"verification", "slices", "sharing", "remembering"},
    "config": {"options", "inputs"},
    "triage": {"syntax", "ml", "inputs", "units", "report"},
    "api": {"analysis", "report", "triage"},
    "why": PASSES
    | DRIVING
    | {"attempt", "verification", "slices", "schedule", "checking", "render"},
    "render": {"report", "overhead", "suggestions", "__version__"},
    "lsp": DRIVING | {"__version__", "solve", "hovers", "analysis", "config", "triage", "render"},
    "cli": DRIVING
    | {"__version__", "logic", "refine", "solve", "analysis", "checking", "config", "triage"}
    | {"overhead", "suggestions", "render", "lsp", "optimize", "outcomes", "why"},
    "__main__": {"cli"},
    "__init__": {"api"},
}
MODULES = sorted(PACKAGE.rglob("*.py"))


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def layer(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


@pytest.mark.parametrize("name", sorted({layer(path) for path in MODULES}))
def test_a_layer_imports_only_those_above_it(name):
    modules = [each for path in MODULES if layer(path) == name for each in imported(path)]
    layers = {each.split(".")[1] for each in modules if each.startswith("liquid.")}
    assert layers <= ALLOWED[name] | BASE | {name}


def test_only_the_solver_talks_to_z3():
    users = [path for path in MODULES if any(each.split(".")[0] == "z3" for each in imported(path))]
    assert {layer(path) for path in users} == {"solve"}
