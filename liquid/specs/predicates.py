"""The formulas of measures and invariants, which may mention nothing but their own variables."""

from __future__ import annotations

from liquid.base.diagnostics import InputError
from liquid.base.source import readable
from liquid.syntax import formulas
from liquid.syntax.formulas import Formula
from liquid.typed.types import Con, Product, Type, at_instance, representation
from liquid.typed.walk import nodes

# The functions of the logic, other than measures, with their numbers of arguments.
FUNCTIONS = {
    **dict.fromkeys(("abs", "fst", "snd", "singleton"), 1),
    **dict.fromkeys(("min", "max", "union", "inter", "diff", "mem", "subset"), 2),
}


def check_closed(formula: Formula, variables: dict[str, Type], rule: str) -> None:
    """Rejects a formula that mentions other variables. `rule` is the reason, for the message."""
    for node in nodes(formula):
        match node:
            case formulas.Name(name) if name not in variables and name != "empty":
                test = name[0].isupper() and "." not in name
                hint = f"; to test for a constructor, write `is_{name} x`" if test else ""
                raise complaint(node, f"cannot stand here: {rule}{hint}")
            case formulas.Placeholder() | formulas.AnyConstant() | formulas.Choice():
                raise complaint(node, "can stand only in a qualifier")
            case formulas.Binary(operators) if len(operators) > 1:
                raise complaint(node, "has a set of operators, which only a qualifier can")
            case formulas.Call(function, args) if FUNCTIONS.get(function, len(args)) != len(args):
                message = f"`{function}` takes {FUNCTIONS[function]} argument(s)"
                raise InputError(f"{message}, but is given {len(args)}", node.span)


def type_of_part(formula: Formula, variables: dict[str, Type], mutable: bool) -> Type | None:
    """The type of a variable or of a projection of one, and None for any other formula.

    Unless `mutable`, it is an error to go through a mutable field.
    """
    match formula:
        case formulas.Name(name):
            return variables.get(name)
        case formulas.Call("fst" | "snd" as function, (pair,)):
            whole = type_of_part(pair, variables, mutable)
            whole = whole and representation(whole)
            if not isinstance(whole, Product) or len(whole.items) != 2:
                raise complaint(pair, "is not a pair")
            return whole.items[function == "snd"]
        case formulas.Projection(record, path):
            whole = type_of_part(record, variables, mutable)
            whole = whole and representation(whole)
            name = path.rpartition(".")[2]
            fields = whole.decl.fields or () if isinstance(whole, Con) else ()
            field = next((each for each in fields if each.name == name), None)
            if field is None or not isinstance(whole, Con):
                raise complaint(record, f"has no field `{name}`")
            if field.mutable and not mutable:
                raise complaint(formula, "is mutable, so a measure cannot depend on it")
            return at_instance(field.type, whole)
    return None


def complaint(formula: Formula, text: str) -> InputError:
    return InputError(f"`{readable(formula.span.text)}` {text}", formula.span)
