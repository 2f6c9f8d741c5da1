"""What the two lexers produce."""

Token = tuple[str, int, int]  # kind, start, end. The kind of a keyword or symbol is its spelling.

END = "END"  # the kind of the last token

# What closes each bracket.
CLOSERS = {
    "(": ")",
    "[": "]",
    "[<": "]",
    "[>": "]",
    "_PREFIX_OPEN": "]",
    "_BINDER_OPEN": "]",
    "[|": "|]",
    "{": "}",
    "{<": ">}",
    "begin": "end",
    "BEGIN_EXTENDED": "end",
    "struct": "end",
    "sig": "end",
    "object": "end",
    "do": "done",
}

_RESERVED = """
    and as assert begin class constraint do done downto else end exception external false for fun
    function functor if in include inherit initializer lazy let match method module mutable new
    nonrec object of open or private rec sig struct then to true try type val virtual when while
    with _
"""
KEYWORDS = {
    **{word: word for word in _RESERVED.split()},
    **dict.fromkeys(("mod", "land", "lor", "lxor"), "INFIX3"),
    **dict.fromkeys(("lsl", "lsr", "asr"), "INFIX4"),
}

NEW = "new "  # before a class's name, it names the function that makes its objects


def value_name(name: str) -> str:
    """A value's name as a `val` spells it: `M.+` gives `M.( + )`. A class is `new M.c`."""
    modules = ""
    while name[0].isupper() and "." in name:  # a functor's name has nothing after it
        module, _, name = name.partition(".")
        modules += f"{module}."
    if name.startswith(NEW):
        return NEW + modules + name.removeprefix(NEW)
    word = name.replace("'", "").isidentifier()
    infix = name in ("mod", "land", "lor", "lxor", "lsl", "lsr", "asr", "or")
    if word and not infix and name in KEYWORDS and name != "_":
        return f"{modules}\\#{name}"  # a raw identifier
    return modules + (name if word and not infix else f"( {name} )")
