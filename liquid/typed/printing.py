"""ML types as `ocamlc -i` prints them."""

from __future__ import annotations

from liquid.typed.types import (
    OPTION,
    WEAK,
    Arrow,
    Con,
    Product,
    Row,
    Type,
    TypeDecl,
    TypeVar,
    at_instance,
    free_variables,
    parts,
    resolve,
)

# What may stand without parentheses: anything; an arrow's parameter; a component or an argument.
ANYWHERE, PARAMETER, ARGUMENT = 0, 1, 2


class TypePrinter:
    """Prints types. A variable keeps its name over all the calls to one printer."""

    def __init__(self) -> None:
        self._names: dict[TypeVar, str] = {}
        self._taken: set[str] = set()
        self._letters = 0
        self._weak = 0
        self._shared_rows: set[TypeVar] = set()

    def next_value(self) -> None:
        """Starts again from 'a, as a signature does at each `val`. Weak variables keep theirs."""
        self._names = {v: name for v, name in self._names.items() if v.level == WEAK}
        self._taken = set(self._names.values())
        self._letters = 0

    def show(self, type: Type, precedence: int = ANYWHERE) -> str:
        for variable in free_variables(type):
            if variable.name and variable not in self._names:
                name = f"_{variable.name}" if variable.level == WEAK else variable.name
                if name not in self._taken:
                    self._names[variable] = name
                    self._taken.add(name)
        self._shared_rows = _shared_rows(type)
        return self._show(type, precedence, outermost=precedence == ANYWHERE)

    def _show(self, type: Type, precedence: int, outermost: bool = False) -> str:
        match resolve(type):
            case TypeVar() as variable:
                return self._name(variable)
            case Con(TypeDecl(nameless=True, manifest=body)) as instance if body:
                return self._show(at_instance(body, instance), precedence, outermost)
            case Con(decl, args) if decl.opaque or not args:
                return decl.name
            case Con(decl, (arg,)):
                return f"{self._show(arg, ARGUMENT)} {decl.name}"
            case Con(decl, args):
                shown = [self._show(arg, ANYWHERE, outermost=True) for arg in args]
                return f"({', '.join(shown)}) {decl.name}"
            case Product(items):
                text = " * ".join([self._show(item, ARGUMENT) for item in items])
                return f"({text})" if precedence >= ARGUMENT else text
            case Arrow(label, param, result):
                param = resolve(param)
                if label.startswith("?") and isinstance(param, Con) and param.decl is OPTION:
                    param = param.args[0]
                prefix = label and f"{label.removeprefix('~')}:"
                text = f"{prefix}{self._show(param, PARAMETER)} -> {self._show(result, ANYWHERE)}"
                return f"({text})" if precedence >= PARAMETER else text
            case Row() as row:
                if row.rest is None or row.rest not in self._shared_rows:
                    return self._row(row)
                if row.rest in self._names:
                    return self._name(row.rest)
                name = self._name(row.rest)
                text = f"{self._row(row)} as {name}"
                return text if outermost else f"({text})"

    def _row(self, row: Row) -> str:
        tags = " | ".join(
            f"`{tag} of {self._show(payload, ANYWHERE, outermost=True)}" if payload else f"`{tag}"
            for tag, payload in sorted(row.tags.items())
        )
        if row.rest is None:
            return f"[ {tags} ]"
        weak = "_" if row.rest.level == WEAK else ""
        if not row.closed:
            return f"{weak}[> {tags} ]"
        required = "".join(f" `{tag}" for tag in sorted(row.required))
        return f"{weak}[< {tags}{required and ' >'}{required} ]"

    def _name(self, variable: TypeVar) -> str:
        while variable not in self._names:
            if variable.level == WEAK:
                self._weak += 1
                name = f"_weak{self._weak}"
            else:
                lap, letter = divmod(self._letters, 26)
                self._letters += 1
                name = f"{chr(ord('a') + letter)}{lap or ''}"
            if name not in self._taken:
                self._names[variable] = name
                self._taken.add(name)
        return f"'{self._names[variable]}"


def _shared_rows(type: Type) -> set[TypeVar]:
    """The variables of the rows that occur twice, and so need a name."""
    seen: set[TypeVar] = set()
    shared: set[TypeVar] = set()
    pending = [type]
    while pending:
        type = resolve(pending.pop())
        if isinstance(type, Row) and type.rest:
            if type.rest in seen:
                shared.add(type.rest)
                continue
            seen.add(type.rest)
        pending += parts(type)
    return shared
