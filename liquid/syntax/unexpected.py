"""The wording of syntax errors."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.base.diagnostics import InputError
from liquid.base.source import Source, Span, readable
from liquid.syntax.tokens import CLOSERS, END, KEYWORDS, Token

# The first of these that can start at the error stands for all the tokens that can start it.
_PHRASES = {
    "<expr>": "an expression",
    "<formula>": "a formula",
    "<let_pattern>": "a name or a pattern",
    "<pattern>": "a pattern",
    "<case_pattern>": "a pattern",
    "<atomic_type>": "a type",
    "<module_expr>": "a module",
    "<module_type>": "a module type",
    "<constructor>": "a constructor",
    "<field>": "a field",
    "<field_pattern>": "a field",
    "<record_field>": "a field",
    "<type_params>": "the name of a type",
    "<signature_item>": "a declaration",
    "<item>": "a definition",
}
# Tokens that a construct cannot do without, likeliest first.
_CONTINUATIONS = ("then", "do", "to", "downto", "in", "with", "->", "=", ":", "else")
_TOKEN_CLASSES = {
    "LIDENT": "a name",
    "UIDENT": "a capitalised name",
    "STRING": "a string",
    "INT": "a number",
}
_LONGEST_QUOTE = 30
_MAX_ALTERNATIVES = 4


def syntax_error(
    expected: set[str], source: Source, tokens: Sequence[Token], found: Token, whole: str
) -> InputError:
    kind, start, end = found
    span = Span(source, start, end)
    unclosed = open_brackets(tokens, start)
    wanted = _wanted(expected, source, tokens[unclosed[-1]] if unclosed else None, whole)
    if kind == END:
        shown = f"the end of {whole}"
    elif kind == "in" and "let" in expected and ";;" in expected:
        shown = "`in` (the definition before this `let` may lack its `in` or a `;;`)"
    elif kind in KEYWORDS and kind != "_" and "LIDENT" in expected and "=" not in expected:
        shown = f"the keyword `{kind}`"
    else:
        shown = quote(span.text)
    return InputError(f"syntax error: expected {wanted}, found {shown}", span)


def quote(text: str) -> str:
    shown = readable(text)
    line = shown[:_LONGEST_QUOTE].splitlines()[0]
    printable = "".join(c if c.isprintable() else "?" for c in line)
    return f"`{printable}{'' if line == shown else '...'}`"


def open_brackets(tokens: Sequence[Token], offset: int) -> list[int]:
    """The indices of the brackets that are still open at the offset, outermost first."""
    unclosed: list[int] = []
    for index, (kind, start, _) in enumerate(tokens):
        if start >= offset:
            break
        if kind in CLOSERS:
            unclosed.append(index)
        elif unclosed and kind == CLOSERS[tokens[unclosed[-1]][0]]:
            unclosed.pop()
    return unclosed


def _wanted(expected: set[str], source: Source, opener: Token | None, whole: str) -> str:
    closing = []
    if opener and (closer := CLOSERS[opener[0]]) in expected:
        line, _ = source.position(opener[1])
        closing = [f"`{closer}` to close the `{source.text[opener[1] : opener[2]]}` on line {line}"]
    for symbol, phrase in _PHRASES.items():
        if symbol in expected:
            return " or ".join([phrase, *closing])
    tokens = sorted(s for s in expected if not (s.startswith("<") and s[1:2].isalpha()))
    # Operators and arguments may follow almost anything, so they are not worth naming.
    if closing:
        return closing[0]
    if END in expected:
        item = "a declaration" if "val" in expected else "a definition"
        return f"{item} or the end of {whole}" if ";;" in expected else f"the end of {whole}"
    in_expression = "||" in expected
    needed = [t for t in _CONTINUATIONS if t in expected and not (in_expression and t == "=")]
    if needed:
        return " or ".join(f"`{token}`" for token in needed[:2])
    named = [phrase for token, phrase in _TOKEN_CLASSES.items() if token in expected]
    spelt = [f"`{token}`" for token in tokens if not token.isupper()]
    return " or ".join(named[:1] or spelt[:_MAX_ALTERNATIVES])
