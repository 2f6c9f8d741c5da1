"""The tokens of annotations and qualifiers.

Comments, names and literals are OCaml's. Operators come from a fixed set, so `v>=-1` needs no
blanks, and a user's operator is a token only where it is being declared.
"""

from __future__ import annotations

from liquid.base.diagnostics import InputError
from liquid.base.source import Source, Span
from liquid.syntax import literals
from liquid.syntax.tokens import END, KEYWORDS, Token


def _utf8(symbol: str) -> str:
    return symbol.encode().decode("latin-1")


# Maps each alternative spelling to the usual one.
SYNONYMS = {
    _utf8(symbol): usual
    for usual, symbols in {
        "=": ["=="],
        "<>": ["!=", "≠"],
        "<=": ["≤"],
        ">=": ["≥"],
        "&&": ["∧"],
        "||": ["∨"],
        "not": ["¬"],
        "=>": ["==>", "⇒"],
        "<=>": ["iff", "⇔"],
        "->": ["→"],
        "v": ["ν"],
        "_": ["⋆", "★"],
    }.items()
    for symbol in symbols
}
COMPARISONS = ("<", "<=", ">", ">=", "=", "<>")
_ARITHMETIC = ("+", "-", "*", "/")

_SYMBOLS = "( ) [ ] [< [> } , . : :: := ; ;; | ` ~ ? ^ ! & + - * = < > -> && || => <=> _ not"
_KINDS = {
    **{symbol: symbol for symbol in _SYMBOLS.split()},
    **dict.fromkeys(("<=", ">=", "<>"), "COMPARISON"),
    "/": "MULTIPLICATIVE",
    "v": "LIDENT",
}
_KINDS |= {spelling: _KINDS[usual] for spelling, usual in SYNONYMS.items()}
_WORD_KINDS = KEYWORDS | {"mod": "MULTIPLICATIVE"}
_SOFT_KEYWORDS = {"not": "not", "iff": "<=>", "qualif": "qualif"}  # OCaml does not reserve these

_TOKEN = r"(?a)\s*+(?:([A-Za-z_][\w']*)|(\d+(?![\w.']))|(.)|$)"
_WORD, _DECIMAL = 1, 2
_OPERATOR_NAME = (
    r"\(\s*(?:mod|land|lx?or|ls[lr]|asr|or"
    r"|(?:let|and)?[-!$%&*+./:<=>?@^|~#]++(?:\s*[(\[{][;. ]*[)\]}](?:\s*<-)?)?)\s*\)"
)
_OPERATOR_SET = r"\{[-+*/<>=!,\s\x80-\xff]+\}"


def tokenize(span: Span) -> list[Token]:
    source, end, limit = span.source, span.start, span.end
    text = source.text
    match = literals.pattern(_TOKEN).match
    tokens: list[Token] = []
    naming = False  # in the name after `val` or `external`
    while (found := match(text, end, limit)) and (group := found.lastindex):
        start, end = found.span(group)
        word = found[group]
        if group == _WORD:
            kind = _WORD_KINDS.get(word) or ("UIDENT" if word[0].isupper() else "LIDENT")
            if word in _SOFT_KEYWORDS and not naming and not text.startswith(":", end):
                kind = _SOFT_KEYWORDS[word]
        elif group == _DECIMAL:
            kind = "INT"
        elif text.startswith("(*", start):
            end = literals.scan_comment(source, start)
            continue
        elif (
            naming and word == "(" and (name := literals.pattern(_OPERATOR_NAME).match(text, start))
        ):
            kind, end = "OPERATOR_NAME", name.end()
        else:
            kind, end = _scan_symbol(source, start, limit)
        naming = kind in ("val", "external") or (naming and kind in ("UIDENT", "."))
        tokens.append((kind, start, end))
    last = tokens[-1][2] if tokens else span.start
    tokens.append((END, last, last))
    return tokens


def _scan_symbol(source: Source, start: int, limit: int) -> tuple[str, int]:
    text = source.text
    first = text[start]
    if first == "'":
        return literals.scan_quote(source, start)
    if first == '"':
        return "STRING", literals.scan_string(source, start)
    if "0" <= first <= "9":
        return literals.scan_number(source, start)
    if first == "{":
        return _scan_brace(source, start, limit)
    if text.startswith("[@", start):
        return _scan_attribute(source, start, limit)
    for end in range(min(start + 3, limit), start, -1):
        if kind := _KINDS.get(text[start:end]):
            return kind, end
    raise literals.illegal_character(source, start)


def _scan_brace(source: Source, start: int, limit: int) -> tuple[str, int]:
    if source.text[start + 1 : start + 2].isalpha() and source.text[start + 1].isascii():
        return "{", start + 1
    found = literals.pattern(_OPERATOR_SET).match(source.text, start, limit)
    if not found:
        return "{", start + 1
    members = set(operators(Span(source, start, found.end())))
    if members <= set(COMPARISONS):
        return "COMPARISON", found.end()
    return "MULTIPLICATIVE" if members <= {"*", "/"} else "ADDITIVE", found.end()


def _scan_attribute(source: Source, start: int, limit: int) -> tuple[str, int]:
    text = source.text
    find_next = literals.pattern(r'[\[\]"]').search
    depth, position = 1, start + 1
    while depth:
        found = find_next(text, position, limit)
        if not found:
            raise InputError("this attribute is never closed", Span(source, start, start + 2))
        if found[0] == '"':
            position = literals.scan_string(source, found.start())
        else:
            depth += 1 if found[0] == "[" else -1
            position = found.end()
    if text.startswith("[@@@", start):
        return "FLOATING_ATTRIBUTE", position
    return "ITEM_ATTRIBUTE" if text.startswith("[@@", start) else "ATTRIBUTE", position


def operators(span: Span) -> tuple[str, ...]:
    """What an operator token stands for: one operator, or the members of one of DSolve's sets."""
    text = span.text
    if text[0] != "{":
        return (SYNONYMS.get(text, text),)
    inside = "".join(text[1:-1].split())
    if inside in ("**", "<**>"):
        return COMPARISONS if inside == "**" else _ARITHMETIC
    for listed, allowed in ((inside, COMPARISONS), (inside.strip("<>"), _ARITHMETIC)):
        members = tuple(SYNONYMS.get(member, member) for member in listed.split(","))
        if all(member in allowed for member in members):
            return members
    raise InputError("expected a set of operators, such as `{ <, <= }` or `{< +, - >}`", span)
