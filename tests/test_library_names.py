"""The table of the library's names, which tells a newer name from a misspelt one."""

from library_names import installed, listed
from library_ocaml import needs_ocaml


@needs_ocaml
def test_the_table_has_every_name_of_the_installed_ocaml() -> None:
    assert installed() - listed() == set()
