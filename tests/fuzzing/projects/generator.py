"""Whole projects: a theme's definitions, put into modules and files, with options to check them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from tests.fuzzing.projects import abstraction, functors, heap, operations, usage
from tests.fuzzing.projects.draft import Draft
from tests.fuzzing.projects.entries import placed
from tests.fuzzing.projects.tree import File, Item, Module, Node, Project, Role, Sealing

_WEIGHTS = {
    abstraction.sealed: 14,
    abstraction.shared_state: 2,
    abstraction.borrowed: 1,
    abstraction.passed_on: 1,
    abstraction.instances: 1,
    functors.parameters: 4,
    functors.aliases: 4,
    heap.heap: 8,
    operations.growth: 4,
    operations.handlers: 3,
    operations.matches: 2,
    operations.primitives: 2,
    operations.formats: 1,
    operations.library: 2,
    operations.observations: 1,
    usage.helpers: 3,
    usage.neighbours: 1,
}
THEMES = {theme.__name__: theme for theme in _WEIGHTS}
_FRONT_ENDS = ("",) * 8 + ("auto", "ocaml")


def generate(seed: int, number: int, themes: Sequence[str] = ()) -> Project:
    """An even number gives a project that is meant to be safe, and the next one its twin, which
    has one slip. OCaml alone says which of them can fail."""
    key = f"{seed} {number // 2}"
    draft = Draft(key)
    project = _project(draft, themes)
    front_end = Random(f"front end {key}").choice(_FRONT_ENDS)
    if number % 2 == 0:
        return replace(project, front_end=front_end)
    slip = Random(f"slip {key}").randrange(draft.chances)
    return replace(_project(Draft(key, slip), themes), slipped=True, front_end=front_end)


def _project(draft: Draft, themes: Sequence[str]) -> Project:
    name = draft.pick(
        themes or [t.__name__ for t, weight in _WEIGHTS.items() for _ in range(weight)]
    )
    nodes = THEMES[name](draft)
    layout = draft.fork()
    if all(isinstance(node, Item) for node in nodes) and name not in ("sealed", "aliases"):
        nodes = _enclosed(layout, nodes)
    if layout.chance(0.2):
        nodes = _with_bystander(layout, nodes)
    main = File("Main", tuple(nodes), draft.interface)
    project = Project((*draft.neighbours, main), name, strict=layout.chance(0.1))
    project = _with_users(layout, project)
    paths = [each.path for each in placed(project) if each.exported and not each.in_functor]
    if layout.chance(0.04) and paths and len(project.files) == 1:
        return replace(project, entries=tuple(dict.fromkeys(layout.some(paths, 2, 4))))
    flag = layout.pick(["library", "program", *[""] * 12])
    return replace(project, **{flag: True}) if flag else project


def _enclosed(draft: Draft, nodes: list[Node]) -> list[Node]:
    if draft.chance(0.6):
        return nodes
    functor = abstraction.any_functor(draft) if draft.chance(0.4) else None
    module = Module(draft.name("Inner"), tuple(nodes), draft.pick(list(Sealing)), functor)
    return [Module(draft.name("Outer"), (module,)) if draft.chance(0.15) else module]


def _with_bystander(draft: Draft, nodes: Sequence[Node]) -> list[Node]:
    if isinstance(last := nodes[-1], Module) and draft.chance(0.3):
        return [*nodes[:-1], replace(last, items=tuple(_with_bystander(draft, last.items)))]
    added = usage.bystander(draft)
    return draft.pick([[added, *nodes], [*nodes, added]])


# Ways to make `$call`, some of them beyond what the checker can follow.
_CALLS = (
    *["let () = $call"] * 6,
    "let () = (object method go = $call end)#go",
    "let () = let module M = (val (module struct let () = $call end : Any)) in ()",
    "let () = let module M = struct module rec R : sig end = struct let () = $call end end in ()",
)


def _with_users(draft: Draft, project: Project) -> Project:
    """Code that calls the main file's values: a test, another library, or its own last lines."""
    *others, main = project.files
    samples = [each for each in placed(project) if each.exported and each.item.sample]
    applied = [e for e in samples if any(m.functor and m.functor.by_user for m in e.within)]
    samples = applied or [each for each in samples if not each.in_functor]
    if not samples or (draft.chance(0.6) and not applied):
        return project
    calls = ["".join(map(_entered, e.within)) + e.item.sample for e in draft.some(samples, 1, 2)]
    if draft.chance(0.25) and not applied:
        effects = [Item(f"let () = {call}") for call in calls]
        return replace(project, files=(*others, replace(main, items=(*main.items, *effects))))
    if draft.chance(0.7):
        items = [Item(draft.text(draft.pick(_CALLS), call=f"Main.({call})")) for call in calls]
        items = [Item("module type Any = sig end")] * any("Any" in i.code for i in items) + items
    else:
        items = [Item("open Main"), *[draft.function("test", {}, call) for call in calls]]
    user = File(draft.pick(["Test_main", "App"]), tuple(items), role=Role.USER)
    if draft.chance(0.15):
        user = replace(user, items=(Item("(*@ val broken : *)"), *items), role=Role.MISANNOTATED)
    return replace(project, files=(*project.files, user))


def _entered(module: Module) -> str:
    if module.functor:
        return f"let module R = {module.name} {module.functor.by_user} in let open R in "
    return f"let open {module.name} in "
