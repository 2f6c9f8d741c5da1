"""The search of a long program, which works from its goals."""

import re

import pytest
from library_ocaml import needs_ocaml, run_on
from test_witness import FAILURE, search

from liquid.witness.search import LONG_PROGRAM
from liquid.witness.trials import Trials

PADDING = f'let padding = "{"x" * LONG_PROGRAM}" |> ignore\n'
STACK = """
module Stack : sig
  type t
  val make : int -> t
  val clear : t -> unit
  val iter : (int -> unit) -> t -> unit
  %s
end = struct
  type t = { mutable cells : int array }
  let make n = { cells = Array.of_list (List.filteri (fun i _ -> i < n) [ 1; 2; 3 ]) }
  let adopt cells = { cells }
  let clear s = s.cells <- [||]
  let peek s i = s.cells.(i)
  let iter f s = for i = 0 to Array.length s.cells - 1 do f (peek s i) done
end
"""

# A program, and its simplest failing call.
LONG = {
    "boundary": ("let f s n = if n > 0 then s else String.sub s 0 n", 'f "" (-1)'),
    "callback that shrinks": (
        STACK % "",
        "let r1 = Stack.make 2 in Stack.iter (fun _ -> Stack.clear r1) r1",
    ),
    "create, feed, step": (
        """
        module D : sig
          type t val create : unit -> t val feed : t -> string -> unit val step : t -> char
        end = struct
          type t = { mutable text : string; mutable fed : bool }
          let create () = { text = ""; fed = false }
          let feed d s = d.text <- s; d.fed <- true
          let step d = if d.fed then d.text.[0] else ' '
        end
        """,
        'let r1 = D.create () in D.feed r1 ""; D.step r1',
    ),
    "module-level state": (
        "open struct let size = ref 1 end let drop () = size := 0 let mean sum = sum / !size",
        "drop (); mean 0",
    ),
    "parser": (
        """
        let parse s =
          let next i = if i < String.length s then Some (String.get_uint8 s i) else None in
          let at i c = next i = Some (Char.code c) in
          if at 0 '<' then if at 1 '!' then if at 2 '[' then assert (at 3 ']')
        """,
        'parse "<!["',
    ),
    "functor": (
        "module F (X : sig type t val weight : t -> int end) = struct"
        " let share x = 100 / X.weight x end",
        "let module M1 = F (struct type t = int let weight = fun _ -> 0 end) in"
        " ignore (M1.share 0)",
    ),
    "text that Format lays out": (
        'let title = Format.asprintf "@[%a@]" Format.pp_print_int 1 ^ "." let f n = 1 / n',
        "f 0",
    ),
    "formatter": (
        'let pp out a = Format.fprintf out "@[%d@]" a.(0)',
        "pp Format.err_formatter [||]",
    ),
    "kind of Bigarray": (
        "let f kind n = Bigarray.(Array1.create kind c_layout n)",
        "f Bigarray.int (-1)",
    ),
}


def assert_fails(text, setup, call, folder):
    replay = f"{setup}\n;;\n{text}\n;;\nlet _ = ({call})\n"
    assert FAILURE.search(run_on(folder / "replay.ml", replay, "ocaml").stderr), replay


@needs_ocaml
@pytest.mark.parametrize("name", LONG)
def test_a_witness_is_simplest_and_fails_under_ocaml(tmp_path, name):
    text, call = LONG[name]
    (witness,) = search(PADDING + text).values()
    assert witness.call == call
    assert_fails(text, witness.setup, witness.call, tmp_path)


@needs_ocaml
def test_a_bad_argument_does_not_hide_the_other_ways_to_fail(tmp_path):
    text = STACK % "val peek : t -> int -> int val adopt : int array -> t"
    (witness,) = search(PADDING + text, thorough=False).values()
    calls = [witness.call, *[each.call for each in witness.others]]
    entries = [re.findall(r"Stack\.(\w+)", call) for call in calls]
    assert sorted(each[1:] for each in entries) == [["iter", "clear"], ["peek"], ["peek"]]
    assert sorted(each[0] for each in entries if "peek" in each) == ["adopt", "make"]
    for call in calls:
        assert_fails(text, witness.setup, call, tmp_path)


@pytest.fixture
def runs(monkeypatch):
    """Every trial that a search makes."""
    made, run = [], Trials.run

    def recorded(*args, **options):
        made.append(run(*args, **options))
        return made[-1]

    monkeypatch.setattr(Trials, "run", recorded)
    return made


def test_the_top_level_runs_once(runs):
    text = "let sum = ref 0 let () = for i = 1 to 5000 do sum := !sum + i done"
    assert not search(f"{PADDING}{text} let f n = if n > 0 then !sum / n else 0")
    assert [run.outcome.saved > 4000 for run in runs] == [False] + [True] * (len(runs) - 1)
    assert len(runs) > 5


def test_each_run_starts_from_the_state_that_the_top_level_left():
    text = "open struct let calls = ref 0 end let f () = incr calls; assert (!calls < 3)"
    (witness,) = search(PADDING + text).values()
    assert witness.call == "f (); f (); f ()"


def test_only_the_entries_that_lead_to_a_goal_are_called(runs):
    idle = " ".join([f"let idle{n} x = x + {n}" for n in range(20)])
    assert not search(f"{PADDING}{idle} let f n = if n > 0 then 1 / n else 0")
    called = [entry.text for run in runs[1:] for entry in run.caller.entries[:1]]
    assert set(called) == {"f"}


def test_an_entry_that_cannot_be_run_is_given_up(runs):
    assert not search(f"{PADDING}let f path n = ignore (open_in path); 1 / n")
    assert len(runs) < 20
