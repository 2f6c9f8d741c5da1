"""The user's `val` and `type` annotations: which definition each describes, and whether it fits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from liquid.base.diagnostics import InputError
from liquid.base.record import Record
from liquid.base.source import Span
from liquid.specs.placement import Placement
from liquid.specs.reader import Abbreviation, SpecReader, represented
from liquid.syntax import formulas, tree
from liquid.typed.errors import UnsupportedError
from liquid.typed.scope import (
    VALUE,
    Scope,
    TypeVariables,
    qualified,
    target_of,
    with_enclosing_modules,
)
from liquid.typed.tree import Binder, Declared, Spec, SpecPlain, erase
from liquid.typed.types import WEAK, TypeVar
from liquid.typed.unification import Mismatch, describe, still_general, unify
from liquid.typed.walk import nodes


class _Val(Record):
    syntax: tree.Val
    abbreviations: dict[str, Abbreviation]


class Annotations:
    """The annotations of all files, since a functor's body is inferred where it is applied."""

    def __init__(self, placement: Placement | None = None) -> None:
        self.placement = placement or Placement()
        self._by_binding: dict[tree.Binding, _Val] = {}
        self._places: list[Span] = []
        self._by_name: dict[str, _Val] = {}  # for the results of functors, which have no binding
        self._named: set[str] = set()
        self._attached: dict[Binder, _Val] = {}
        self._unread: list[Abbreviation] = []
        self._claims: list[tuple[list[TypeVar], InputError]] = []  # variables that must stay so

    def cover(self, span: Span) -> bool:
        """Whether the place is in an annotation."""
        return any(s.source is span.source and s.start <= span.start <= s.end for s in self._places)

    def for_another_file(self) -> Annotations:
        other = Annotations(self.placement.for_another_file())
        other._by_binding = self._by_binding
        other._attached, other._places = self._attached, self._places
        return other

    def place(self, file: tree.File, side: Sequence[tree.Annotation]) -> None:
        abbreviations: dict[str, Abbreviation] = {}
        for item in (*side, *file.annotations):
            self._places.append(item.span)
            if isinstance(item, tree.Types):
                for decl in item.decls:
                    abbreviations[decl.name] = _abbreviation(decl, dict(abbreviations))
                    self._unread.append(abbreviations[decl.name])
                    if decl.constructors:
                        self.placement.add(abbreviations[decl.name], file)
            elif isinstance(item, tree.Measure | tree.Invariant):
                self.placement.add(item, file)
            elif not isinstance(item, tree.Val | formulas.QualifierDecl):
                kinds = "a `val`, a `type`, a `qualif`, a `measure` or an `invariant`"
                raise InputError(f"an annotation must be {kinds}", item.span)
        inline = [item for item in file.annotations if isinstance(item, tree.Val)]
        outside = [item for item in side if isinstance(item, tree.Val)]
        if not inline and not outside:
            return
        anywhere: dict[str, list[tree.Binding]] = {}
        for node in nodes(file.items) if inline else ():
            if isinstance(node, tree.Binding) and (name := _defined(node)):
                anywhere.setdefault(name, []).append(node)
        module_level = dict(_module_level(file.items, ()))
        unqualified = {name.rpartition(".")[2]: b for name, b in module_level.items()}
        for val in (*outside, *inline):
            binding = module_level.get(val.name) or unqualified.get(val.name)
            if val.name in anywhere and val not in outside:
                candidates = sorted(anywhere[val.name], key=lambda b: b.span.start)
                later = (b for b in candidates if b.span.start >= val.span.end)
                binding = next(later, candidates[-1])
            earlier = (binding and self._by_binding.get(binding)) or self._by_name.get(val.name)
            if earlier:
                _check_repeats(val, earlier)
            elif binding:
                self._by_binding[binding] = _Val(val, abbreviations)
            else:
                self._by_name[val.name] = _Val(val, abbreviations)

    def attach(self, binding: tree.Binding, binder: Binder, scope: Scope) -> None:
        """Gives a definition its `val`. It is not yet generalised, so it takes the `val`'s type."""
        val = self._by_binding.get(binding)
        if val is None and "." in binder.name and (val := self._by_name.get(binder.name)):
            self._named.add(binder.name)
        if val is None:
            return
        syntax = val.syntax
        scope = with_enclosing_modules(scope, syntax.span)
        variables = TypeVariables(scope.level, {})
        spec = SpecReader(scope, variables, val.abbreviations, whole=syntax.type).read(syntax.type)
        declared = erase(spec)
        wanted, actual = describe(declared) + describe(binder.type)
        message = f"this `val` has the ML type {wanted}, but `{syntax.name}` has type {actual}"
        try:
            unify(declared, binder.type)
        except Mismatch:
            raise InputError(message, syntax.span) from None
        named = [v for name, v in variables.names.items() if not name.startswith("_")]
        too_general = InputError(f"{message}, which is less general", syntax.span)
        self._claims.append(([v for v in named if isinstance(v, TypeVar)], too_general))
        free = _free(syntax, val.abbreviations, scope)
        binder.declared = Declared(represented(spec), free, syntax.attributes, syntax.span)
        self._attached[binder] = val

    def check_abbreviations(self, scope: Scope, within: Span | None) -> None:
        """Reads the abbreviations in a structure, or all, so that even an unused one is checked."""
        for abbreviation in list(self._unread):
            span = abbreviation.body.span
            if within and not (
                span.source is within.source and within.start < span.start < within.end
            ):
                continue
            self._unread.remove(abbreviation)
            args: list[Spec] = [SpecPlain(TypeVar(1)) for _ in abbreviation.params]
            reader = SpecReader(with_enclosing_modules(scope, span), TypeVariables(1, {}))
            try:
                reader.expand(abbreviation, args)
            except UnsupportedError:
                continue

    def finish(self, scope: Scope, exported: dict[str, Binder]) -> None:
        """Checks that each `val` has a definition. One may be repeated for an included name."""
        self.check_abbreviations(scope, None)
        for name, val in self._by_name.items():
            if name in self._named:
                continue
            binder = exported.get(name)
            if binder and binder in self._attached:
                _check_repeats(val.syntax, self._attached[binder])
                continue
            hint = f": it is defined elsewhere, as `{binder.name}`" if binder else ""
            raise InputError(f"this `val` has no definition of `{name}`{hint}", val.syntax.span)
        for variables, error in self._claims:
            if not still_general(variables, WEAK):
                raise error


def _check_repeats(val: tree.Val, earlier: _Val) -> None:
    if val.type.span.text.split() != earlier.syntax.type.span.text.split():
        raise InputError(f"this definition of `{val.name}` already has a `val`", val.span)


def _abbreviation(decl: tree.TypeDecl, earlier: dict[str, Abbreviation]) -> Abbreviation:
    params = tuple(name for _, name in decl.params)
    if decl.constructors and not decl.manifest:
        body = tree.TypeNodes(tree.TypeVariable(None, decl.span), decl.constructors, decl.span)
        return Abbreviation(params, body, earlier, decl.name)
    if decl.manifest is None or decl.constructors is not None or decl.fields:
        message = "a `type` annotation must be an abbreviation, or refine a variant's constructors"
        raise InputError(message, decl.span)
    return Abbreviation(params, decl.manifest, earlier)


def _defined(binding: tree.Binding) -> str | None:
    pattern = binding.pattern
    while isinstance(pattern, tree.PTyped):
        pattern = pattern.pattern
    return pattern.name if isinstance(pattern, tree.PVariable) else None


def _module_level(
    items: Sequence[tree.Item], path: tree.Path
) -> Iterator[tuple[str, tree.Binding]]:
    for item in items:
        match item:
            case tree.Let(_, bindings):
                yield from ((qualified(path, name), b) for b in bindings if (name := _defined(b)))
            case tree.Module(name, body) if name:
                yield from _module_level(_items_of(body), (*path, name))
            case tree.Include(body):
                yield from _module_level(_items_of(body), path)


def _items_of(module: tree.ModuleExpr) -> Sequence[tree.Item]:
    while isinstance(module, tree.Sealed | tree.Functor):
        module = module.module if isinstance(module, tree.Sealed) else module.body
    return module.items if isinstance(module, tree.Structure) else ()


def _free(val: tree.Val, abbreviations: dict[str, Abbreviation], scope: Scope) -> dict[str, Binder]:
    free = {}
    for name in _names(val.type, abbreviations):
        try:
            target = target_of(scope.lookup(VALUE, tuple(name.name.split(".")), name.span))
        except (InputError, UnsupportedError):
            continue  # a parameter, or else an error for the pass that checks predicates
        if isinstance(target, Binder):
            free[name.name] = target
    return free


def _names(type: tree.TypeExpr, abbreviations: dict[str, Abbreviation]) -> Iterator[formulas.Name]:
    for node in nodes(type):
        if isinstance(node, formulas.Name):
            yield node
        elif isinstance(node, tree.TypeName) and (used := abbreviations.get(".".join(node.path))):
            yield from _names(used.body, used.earlier)
