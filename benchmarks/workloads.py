"""Programs of any size, for the speed benchmark."""

from __future__ import annotations

import random
from collections.abc import Callable
from pathlib import Path

from liquid.driver import inputs
from liquid.options import Options


def sources(folders: list[str]) -> list[str]:
    """Those that need no side file."""
    paths = [Path(path) for path in inputs.programs(folders, Options())]
    alone = [path for path in paths if len(list(path.parent.glob(f"{path.stem}.*"))) == 1]
    return [path.read_text(encoding="latin-1") for path in alone]


def long_file(programs: list[str], lines: int) -> str:
    """The programs in a fixed, shuffled order, each as a module, over and over."""
    order, parts = random.Random(0).sample(programs, len(programs)), list[str]()
    while sum(part.count("\n") for part in parts) < lines:
        parts.append(f"module M{len(parts)} = struct\n{order[len(parts) % len(order)]}\nend\n")
    return "".join(parts)


def chain_of_files(count: int) -> dict[str, str]:
    """By name. Each has a loop with an access, and calls the file before."""
    text = (
        "let total a =\n  let sum = ref 0 in\n"
        "  for i = 0 to Array.length a - 1 do sum := !sum lxor a.(i) done;\n  !sum{}\n"
    )
    return {
        f"file{i:03}.ml": text.format(f" lxor File{i - 1:03}.total a" if i else "")
        for i in range(count)
    }


def no_check(lines: int) -> str:
    """Functions on a tree, each of which uses the one before."""
    text = (
        "let rec map{next} f = function\n  | Leaf -> Leaf\n  | Node (l, x, r) ->\n"
        "    let l = map{i} (fun y -> y) (map{next} f l) in\n    Node (l, f x, map{next} f r)\n"
    )
    start = "type 'a t = Leaf | Node of 'a t * 'a * 'a t\nlet map0 _ t = t\n"
    return start + "".join(text.format(i=i, next=i + 1) for i in range(lines // 5))


def many_qualifiers(count: int) -> str:
    """Of which only the last is needed."""
    shapes = ["{0} * v <= _ + {1}", "v + _ <= {0} * _ + {1}", "v <> {0} * _ + {1}"]
    idle = [shapes[i % 3].format(i // 3 % 17 + 4, i // 51) for i in range(count - 1)]
    return "".join(
        f"(*@ qualif Q{i}(v) : {body} *)\n" for i, body in enumerate([*idle, "3 * v <= len _"])
    ) + (
        "let rec clear a n i = if i < n then (a.((3 * i) + 2) <- 0; clear a n (i + 1))\n"
        "let main a = clear a (Array.length a / 3) 0\n"
    )


def many_variables(count: int) -> str:
    """In scope at a loop, and related to each other."""
    lets = "".join(f"  let x{i + 1} = x{i} + Random.int 3 in\n" for i in range(count))
    total = " + ".join(f"x{i}" for i in range(0, count + 1, max(count // 10, 1)))
    return (
        f"let main a =\n  let x0 = Random.int 3 in\n{lets}"
        f"  let rec go i = if i < Array.length a then a.(i) + go (i + 1) else {total} in\n"
        f"  go x{count}\n"
    )


def deep_calls(count: int) -> str:
    calls = "".join(f"let f{i + 1} a i = f{i} a i land 255\n" for i in range(count))
    main = f"let main a = for i = 0 to Array.length a - 1 do print_int (f{count} a i) done\n"
    return f"let f0 a i = a.(i)\n{calls}{main}"


def many_branches(count: int) -> str:
    """In sequence, each of which may move an index that is then used."""
    move = "  if Random.bool () && !i + 1 < n then incr i else if !i > 0 then decr i;\n"
    step = f"{move}  a.(!i) <- 0;\n"
    return (
        'let main a =\n  let n = Array.length a in\n  if n = 0 then invalid_arg "main";\n'
        f"  let i = ref 0 in\n{step * count}  a.(!i)\n"
    )


GROWING: dict[str, Callable[[int], str]] = {
    "qualifiers": many_qualifiers,
    "variables in scope": many_variables,
    "call depth": deep_calls,
    "branches in sequence": many_branches,
}
