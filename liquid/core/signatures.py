"""What the shape of a library signature says about a call."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.core import tree as core
from liquid.core.datatypes import decl_of, param_types
from liquid.specs.attributes import Attribute, has
from liquid.specs.lengths import named_containers
from liquid.syntax.formulas import Literal
from liquid.typed import tree as typed
from liquid.typed import types as ml
from liquid.typed.formats import UNPRINTABLE, UNSCANNABLE, format_measures
from liquid.typed.resizable import TABLE_LENGTH, length_field
from liquid.typed.tree import Binder, External
from liquid.typed.types import Arrow, Con, Type, representation

_LARGEST_YOUNG = 256  # words; the runtime gives up, and does not raise, if a smaller block fails


def parameters(value: Binder | External) -> list[typed.Spec]:
    spec, found = value.declared.spec if value.declared else None, []
    while isinstance(spec, typed.SpecArrow):
        found.append(spec.param)
        spec = spec.result
    return found


def library_arity(value: Binder | External) -> int:
    return len(parameters(value))


def library_function(call: core.Apply) -> External | None:
    """The library function that is called, if it gets exactly its arguments."""
    target = call.function.target if isinstance(call.function, core.Use) else None
    if isinstance(target, External) and target.declared and len(call.args) == library_arity(target):
        return target
    return None


def fails_at_once(function: External, type: Type, count: int) -> bool:
    """Whether any failure comes during a call with `count` arguments, and not in a later call."""
    if count < library_arity(function) or has(function, Attribute.SUSPENDS):
        return False
    if not has(function, Attribute.DEFERRED):
        return True
    result = representation(ml.result_after(type, count))
    is_unknown = isinstance(result, ml.TypeVar) or (isinstance(result, Con) and result.decl.foreign)
    return not is_unknown and not isinstance(result, Arrow)


def is_given_good_format(function: External, args: Sequence[typed.Expr]) -> bool:
    """Whether it is like `printf "%d"`, which is too plainly safe to count as a check."""
    last = library_arity(function) - 1
    if not has(function, Attribute.DEFERRED) or last >= len(args):
        return False
    match args[last]:
        case typed.Constant(str(text)):
            measure = UNSCANNABLE if function.name.startswith("Scanf.") else UNPRINTABLE
            return format_measures(text)[measure] == 0
    return False


def has_rule_for_calls(function: External) -> bool:
    """Whether its signature holds only of a whole call, so it cannot be used as a value as it is.

    A new matrix has rows of one length, but its type must let them be replaced by others.
    """
    result = _result(function)
    result = result.base if isinstance(result, typed.SpecRefined) else result
    refines_elements = isinstance(result, typed.SpecCon) and result.decl is ml.ARRAY
    is_special = has(function, Attribute.WRAPS, Attribute.BOUNDED) or depends_on_length(function)
    return refines_elements or is_special


def depends_on_length(function: External) -> bool:
    """Whether its signature or its check is about a length that can change."""
    named = function.declared and named_containers(function.declared.spec)
    return bool(named) or has(function, Attribute.TRAVERSES)


def length_fields(function: External) -> list[ml.Field]:
    """Those of its resizable parameters."""
    return [field for each in parameters(function) if (field := length_field(typed.erase(each)))]


def length_place(function: External) -> ml.Field:
    """The length that it resizes or traverses."""
    return next(iter(length_fields(function)), TABLE_LENGTH)


def never_returns(function: External) -> bool:
    result = _result(function)
    claim = result.predicate if isinstance(result, typed.SpecRefined) else None
    return isinstance(claim, Literal) and claim.value is False


def _result(function: External) -> typed.Spec | None:
    spec = function.declared.spec if function.declared else None
    while isinstance(spec, typed.SpecArrow):
        spec = spec.result
    return spec


def takes_space(node: core.Apply | core.ArrayLiteral) -> bool:
    """Whether it may need a stack frame or a large block, which a compiler primitive does not."""
    if isinstance(node, core.ArrayLiteral):
        return len(node.items) > _LARGEST_YOUNG
    function = library_function(node)
    attributes = function.declared.attributes if function and function.declared else ()
    return not any(each.startswith('primitive "%') for each in attributes)


def arrows(type: Type) -> int:
    return len(param_types(type))


def spec_arrows(spec: typed.Spec) -> int:
    match spec:
        case typed.SpecNamed(_, inner):
            return spec_arrows(inner)
        case typed.SpecArrow(_, _, result):
            return 1 + spec_arrows(result)
    return arrows(spec.type) if isinstance(spec, typed.SpecPlain) else 0


def is_array(type: Type) -> bool:
    return decl_of(type) is ml.ARRAY


def is_text(type: Type) -> bool:
    return decl_of(type) in (ml.STRING, ml.BYTES)


def borrows(function: External, index: int, call: core.Apply) -> bool:
    """Whether nothing that outlives the call can hold that argument, an array or a function."""
    if not has(function, Attribute.BORROWS):
        return False
    param = parameters(function)[index]
    return is_array(typed.erase(param)) or 0 < arrows(call.args[index].type) <= spec_arrows(param)


def iterates(call: core.Apply, callback: core.Lambda) -> bool:
    """Whether the call changes cells only by whole runs of the callback, one after another."""
    function = library_function(call)
    if function is None or has(function, Attribute.REENTRANT, Attribute.WRITES):
        return False
    if has(function, Attribute.RESIZES) and length_fields(function):
        return False
    index = call.args.index(callback)
    takes = [spec_arrows(param) for param in parameters(function)]
    return borrows(function, index, call) and takes[index] == sum(takes) == len(callback.params)
