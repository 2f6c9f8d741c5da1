"""The table of the library's names, which tells a newer name from a misspelt one."""

from library_names import installed, listed, merged
from library_ocaml import needs_ocaml


@needs_ocaml
def test_the_table_agrees_with_the_installed_ocaml() -> None:
    table = listed()
    assert merged(table, installed()).items() - table.items() == set()
