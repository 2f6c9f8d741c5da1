"""A sample of the comparison in parity.py."""

import random
import shutil

import pytest
from parity import PROGRAMS, outcomes

import liquid

pytestmark = pytest.mark.skipif(not shutil.which("ocamlc"), reason="OCaml is not installed")


@pytest.mark.parametrize("seed", range(2))
def test_the_front_ends_agree(seed):
    pairs = {path.name: outcomes(path) for path in random.Random(seed).sample(PROGRAMS, 10)}
    read = {name: pair for name, pair in pairs.items() if pair}
    assert len(read) >= 7
    assert [name for name, (one, other) in read.items() if one != other] == []


@pytest.mark.parametrize(("index", "verdict"), [("0", "safe"), ("1", "unsafe")])
def test_a_variant_that_contains_itself_is_read_through_the_compiler(index, verdict):
    text = f"""let rec total = function
      | [] -> 0
      | `Blocks inner :: rest -> total (inner @ rest)
      | `One :: rest -> [| 1 |].({index}) + total rest
    let three = total [ `One; `Blocks [] ]"""
    (report,) = liquid.check("blocks.ml", text=text, cache=False).files
    assert (report.front_end, report.verdict) == ("ocaml", verdict)
