"""What a finding says is true, is in the user's words, and names what made a value stale."""

import json

import pytest
from wording import implies

from liquid import cli

RECORD = "type t = { mutable size : int; mutable data : int array }\n"


@pytest.fixture
def check(capsys, monkeypatch):
    def report(path, *flags):
        monkeypatch.chdir(path.parent)
        cli.run(["check", "--format", "json", *flags, path.name])
        (file,) = json.loads(capsys.readouterr().out)["files"]
        assert not any(each.get("internal") for each in file["errors"]), file["errors"]
        return file

    return report


@pytest.fixture
def check_text(check, tmp_path):
    def report(text, *flags):
        (tmp_path / "a.ml").write_text(text)
        return check(tmp_path / "a.ml", *flags)

    return report


def messages(file):
    return [each["message"] for each in file["checks"] if each["status"] in ("refuted", "unproved")]


@pytest.mark.parametrize(
    ("known", "needed", "expected"),
    [
        ("i < a.size && i < len a.data", "i < len a.data", True),
        ("i < a.size && i < old(len a.data)", "i < len a.data", False),
        ("0 < n - 1 && 2 * n <= len (f x)", "3 < len (f x) && n <> 0", True),
        ("-1 <= i", "0 <= i", False),
        ("not (is_Leaf t) && (is_Leaf t || x / 2 = 1)", "0 < x / 2", True),
    ],
)
def test_formulas_are_read_back(known, needed, expected):
    assert implies(known, needed) is expected


def test_a_call_that_may_write_is_named_and_the_old_value_is_told_apart(check_text):
    text = """let shrink a = a.data <- [||]
let get a i =
  if 0 <= i && i < Array.length a.data then (
    shrink a;
    a.data.(i)) else 0"""
    (message,) = messages(check_text(RECORD + text))
    assert message.endswith(
        "need `i < len a.data`, know only `i < old(len a.data)`; "
        "`shrink`, called on line 5, may write `a.data`"
    )


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("f (); 1 / a.size", "`f`, called on line 3, may write `a.size`"),
        ("List.iter f [ () ]; 1 / a.size", "`List.iter f [ () ]` on line 3 may write `a.size`"),
        ("b.size <- 0; 1 / a.size", "`b.size <- 0` on line 3 may write `a.size` through an alias"),
        ("for i = 0 to 1 do a.size <- i - 1 done; 1 / a.size", "the loop on line 3 may write"),
        ("(1 / a.size) + (a.size <- 0; 1)", "another operand on line 3 may write `a.size`"),
        ("try f (); 0 with Exit -> 1 / a.size", "write `a.size` before it raises"),
        ("f (fun () -> 1 / a.size)", "`a.size` may be written before the `fun` on line 3 is"),
    ],
)
def test_what_made_a_value_stale_is_named(code, reason, check_text):
    text = f"{RECORD}let run a b f = if a.size = 0 then 0 else (\n{code})"
    (message,) = messages(check_text(text))
    assert reason in message


def test_a_write_to_an_array_that_may_be_the_same_is_named(check_text):
    text = "let f a b = if a <> [||] && b <> [||] && a.(0) <> 0 then (b.(0) <- 0; 1 / a.(0)) else 0"
    assert messages(check_text(text))[-1].endswith("`b.(0) <- 0` on line 1 may write `a.(0)`")


def test_a_write_to_the_place_itself_is_not_called_an_alias(check_text):
    text = "let f a c = if a.size <> 0 then (if c then a.size <- Random.bits (); 1 / a.size) else 0"
    (message,) = messages(check_text(RECORD + text))
    assert "alias" not in message


def test_nothing_is_blamed_for_a_value_that_is_not_stale(check_text):
    (message,) = messages(check_text(RECORD + "let f a = a.data <- [||]; 1 / a.size"))
    assert message.endswith("need `a.size <> 0`, know nothing that bears on it")


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        ("let get = Array.get", "0 <= i && i < len a"),
        ("let f c = 1 / (if c then Random.int 5 else 1)", "(if c then Random.int 5 else 1) <> 0"),
        ("let f c = assert (0 < if c then Random.int 5 else 1)", "0 < (if c then Random.int 5"),
        ("module M = struct let n = ref 0 let f () = incr n; 1 / (!n - 1) end", "!n <> "),
        ("let f a x = if x > 1 then a.(x / 2 - 1) else 0", "x / 2 <= len a"),
        ("let f s p = let n = !p in p := Random.int 9; String.sub s n (!p - n)", "!p <= len s"),
    ],
)
def test_what_is_needed_is_in_the_user_s_words(text, needed, check_text):
    assert any(needed in each.partition("need `")[2] for each in messages(check_text(text)))


@pytest.mark.parametrize(
    ("body", "fact"),
    [
        ("if n < Sys.max_array_length then n else 0", "v < Sys.max_array_length"),
        ("if n <= Sys.max_string_length then n else 0", "v <= Sys.max_string_length"),
        ("if n > min_int then n else 0", "min_int < v"),
    ],
)
def test_a_limit_is_printed_by_name_and_can_be_pasted_back(body, fact, check_text):
    text = f"let f (n : int) = {body}"
    (type,) = check_text(text, "--types", "--ideal")["types"]
    assert fact in type["refined"]
    assert check_text(f"(*@ val f : {type['refined']} *)\n{text}", "--ideal")["verdict"] == "safe"


def test_explanations_use_the_user_s_names_too(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.ml").write_text(RECORD + "let get = Array.get\nlet f a = 1 / a.size")
    cli.run(["explain", "a.ml:2"])
    assert "It needs `i < len a`.\n  Nothing here rules out" in capsys.readouterr().out
    cli.run(["explain", "a.ml:3"])
    assert "follow from `a.size <> 0` in the field `size` of `a`" in capsys.readouterr().out


def test_a_value_near_a_limit_is_printed_as_an_offset(check_text):
    (type,) = check_text("let most = max_int - 2", "--types")["types"]
    assert type["refined"] == "{v:int | v = max_int - 2}"


def test_the_program_s_own_max_int_hides_the_limit(check_text):
    declared = "(*@ val f : unit -> {v:int | v < max_int} *)\nlet f () = "
    assert check_text(f"{declared} 6")["verdict"] == "safe"
    assert check_text(f"{declared} max_int")["verdict"] == "unsafe"
    assert check_text(f"let max_int = 5\n{declared} 6")["verdict"] == "unsafe"
