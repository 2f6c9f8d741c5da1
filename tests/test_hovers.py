"""What a hover says holds on every path, in every copy of the code, and in the names in sight."""

import pytest

import liquid

RECORD = "type r = { mutable p : int }\n"
FUNCTOR = """
module F (X : sig val n : int end) = struct let f () = let it = X.n in it end
module A = F (struct let n = 1 end)
module B = F (struct let n = 5 end)
"""
CASES = {
    "a guard": ("let f n = if n > 3 then let it = n in it else 0", "{v:int | 4 <= v && v = n}"),
    "an or-pattern": (
        "let f b = match (if b then (1, 0) else (0, 1)) with (it, 0) | (0, it) -> it | _ -> 0",
        "{v:int | v = 1}",
    ),
    "inlined copies": (
        RECORD + "let get r it = r.p + it\nlet f r = get r 1 + get r 5",
        "{v:int | 0 < v && v <= 5}",
    ),
    "a functor's copies": (FUNCTOR, "{v:int | 0 < v && v = X.n && v <= 5}"),
    "the caller's names": (
        RECORD + "let get r it = r.p + it\nlet f r k = get r k",
        "int",
    ),
    "a shadowed name": (
        "let f x = let y = x in let x = 0 in let it = y in it + x",
        "{v:int | v = y}",
    ),
    "a name out of scope": ("let f () = let it = (let k = read_int () in k) in it", "int"),
    "floats at a type variable": ("let f x it = [x; it]\nlet l = f 1.0 2.0", "'a"),
    "overflow": (
        "let f x = let it = x + 1 in it",
        "{v:int | v = x + 1}  (* in the ideal model only *)",
    ),
    "an unproved unsafe access": (
        "let f a i = Array.unsafe_set a i 0; let it = i in it",
        "{v:int | v = i}",
    ),
    "a checked access": (
        "let f a i = a.(i) <- 0; let it = i in it",
        "{v:int | 0 <= v && v = i && v < len a}",
    ),
    "dead code": (
        "let f x = if x > 1 then if x < 0 then let it = x in it else 1 else 2",
        "int  (* never reached *)",
    ),
}


@pytest.mark.parametrize(("text", "expected"), CASES.values(), ids=CASES)
def test_the_type_of_it(text, expected):
    (file,) = liquid.check(text=text, hovers=True).files
    assert [each.text for each in file.hovers if each.text.startswith("it ")] == [
        f"it : {expected}"
    ]


def test_a_function_is_shown_for_the_callers_of_all_its_slices():
    filler = "".join(f"let f{n} () = pick 1 + {' + '.join(['0'] * 80)}\n" for n in range(30))
    text = f"let pick it = it + 0\n{filler}let last () = pick (-4)\n"
    (file,) = liquid.check(text=text, hovers=True).files
    (it,) = [each.text for each in file.hovers if each.text.startswith("it ")]
    assert it == "it : {v:int | -4 <= v && v <> 0 && v <= 1}"
