"""What the user can choose about a check."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.record import Record


class Options(Record):
    """Each field is a flag of `liquid check`."""

    qualifiers: Sequence[str] = ()  # paths, or the names of the sets that come with liquid
    default_qualifiers: bool = True
    side_qualifiers: bool = True
    discover: bool = True
    entries: Sequence[str] = ()
    include: Sequence[str] = ()  # folders of other libraries' .mli files
    library: bool = False
    program: bool = False  # the files are all there is, so what one uses of another is no entry
    ideal: bool = False
    strict: bool = False
    types: bool = False
    hovers: bool = False  # the type of each variable where it is bound, for a view that shows them
    certificate: bool = False
    timeout: float = 300.0  # seconds for one program, after which its verdict is unknown
    jobs: int = 1  # processes; 0, which is the command line's default, for one on each core
    cache: bool = True
