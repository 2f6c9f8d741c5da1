"""OCaml's lexical rules."""

from __future__ import annotations

import re

from liquid.base.diagnostics import InputError
from liquid.base.source import Source, Span, readable
from liquid.syntax import literals
from liquid.syntax.tokens import CLOSERS, END, KEYWORDS, Token

# Only the common tokens are here, since compiling this is part of every run.
_TOKEN = re.compile(
    r"[ \t\n\f]*+(?:"
    r"([A-Za-z_\xc0-\xd6\xd8-\xf6\xf8-\xff]"  # a letter is in Latin-1, or from 5.3 on in UTF-8
    r"(?:[\w'\xc0-\xd6\xd8-\xf6\xf8-\xff]+|(?<=[\xc3\xc5\xcc\xe1\xba])[\x80-\xbf])*)"
    r"|(\(\*|;;|:[:=>]|\[[|<>]|\|\]|>\}|\{<|[(),:;\]}`])"
    r"|(\d+(?![\w.']))"
    r"|([-=<>|&$@^+*/%][-!$%&*+./:<=>?@^|~]*)"
    r"|(.)|$)",
    re.ASCII,
)
_WORD, _PUNCTUATION, _DECIMAL, _OPERATOR = range(1, 5)

_LABEL = r"(?a)[~?]((?:\\#)?[a-z_\xc3\xc5\xdf-\xf6\xf8-\xff][\w'\x80-\xd6\xd8-\xf6\xf8-\xff]*):"
_RAW_NAME = r"(?a)\\#([a-z_][\w']*)"
_DIRECTIVE = (
    r"""(?a)#[ \t]*(?!if|define|include)([a-z_]\w*)(?:[ \t]*("(?:[^"\\]|\\.)*")|[ \t]+[\w.']+)?"""
)
# Directives that change the meaning of no name. Any other folder may hide the library's modules.
_HARMLESS_DIRECTIVE = r"""(?x) \#\s* (?: use \s* "topfind" | directory \s* "\+
    | (?: require | thread | list | load | load_rec | print_depth | print_length | warnings
        | warn_error | principal | rectypes | install_printer | remove_printer | trace | untrace
        | untrace_all | show \w* | help ) \b )"""
_EFFECT = r"\s*(\w+|\()"  # after `effect`, where a variable would end its pattern
_LINE_DIRECTIVE = r'#[ \t]*[0-9]+[ \t]*"[^\r\n"]*"[^\r\n]*'
_SYMBOL_CHARS = frozenset("!$%&*+-./:<=>?@^|~")
_PREFIX_CHARS = _SYMBOL_CHARS | {"#"}
_AFTER_DOT = _SYMBOL_CHARS - set(".<~")
_AFTER_LET = frozenset("$&*+-/<=>@^|")

_NAMED_OPERATORS = frozenset(
    ("=", "<", ">", "|", "||", "&", "&&", "+", "+.", "+=", "-", "-.", "*", "%", "->", "<-")
)
_OPERATOR_CLASSES = {
    **dict.fromkeys("=<>|&$", "INFIX0"),
    **dict.fromkeys("@^", "INFIX1"),
    **dict.fromkeys("+-", "INFIX2"),
    **dict.fromkeys("*/%", "INFIX3"),
}
_NODE_OPENERS = {
    "[@@@": "FLOATING_ATTRIBUTE",
    "[@@": "ITEM_ATTRIBUTE",
    "[@": "ATTRIBUTE",
    "[%%": "ITEM_EXTENSION",
    "[%": "EXTENSION",
}
_BRACKETS = {**CLOSERS, **dict.fromkeys(_NODE_OPENERS, "]")}
_CLOSING = frozenset(_BRACKETS.values())

# Keywords that may carry `%extension` and `[@attribute]`.
_DECORATED = """
    and assert begin class constraint exception external for fun function functor if include
    inherit initializer lazy let match method module new object of open sig struct try type val
    while
"""
_DECORATED_KEYWORDS = frozenset(_DECORATED.split())
_KEYWORD_PAIRS = frozenset(
    ("let open", "let module", "let exception", "module type", "class type", "open !")
)


def tokenize(source: Source, mark: str = "(*@") -> tuple[list[Token], list[Span]]:
    """The tokens, and the comments that start with `mark`."""
    text = source.text
    tokens: list[Token] = []
    marked_comments = []
    match, decorated = _TOKEN.match, False
    end = len(text.partition("\n")[0]) if text.startswith("#!") else 0
    while (found := match(text, end)) and (group := found.lastindex):
        start, end = found.span(group)
        word = found[group]
        if group == _WORD:
            kind = KEYWORDS.get(word) or ("UIDENT" if word[0].isupper() else "LIDENT")
            if word[0] >= "\xc0":
                kind = "UIDENT" if readable(word)[0].isupper() else "LIDENT"
            elif word == "effect" and _starts_effect_arm(tokens, text, end):
                kind = "EFFECT"
            if kind in ("let", "and") and text[end : end + 1] in _AFTER_LET:
                kind, end = f"{kind.upper()}_OPERATOR", _skip(text, end + 1, _AFTER_DOT)
        elif group == _PUNCTUATION:
            kind = word
            if word == "(*":
                end = literals.scan_comment(source, start)
                if text.startswith(mark, start):
                    marked_comments.append(Span(source, start, end))
                continue
        elif group == _DECIMAL:
            kind = "INT"
        elif group == _OPERATOR:
            if word in _NAMED_OPERATORS:
                kind = word
                decorated = decorated or word == "%"
            else:
                kind = "INFIX4" if word.startswith("**") else _OPERATOR_CLASSES[word[0]]
        elif word == "\\" and (raw := literals.pattern(_RAW_NAME).match(text, start)):
            kind, (start, end) = "LIDENT", raw.span(1)
        elif word == "#" and (directive := _directive(tokens, text, start)):
            kind, end = "DIRECTIVE", directive.end()
            if literals.pattern(_HARMLESS_DIRECTIVE).match(directive[0]):
                continue
        else:
            kind, end = _scan_other(source, start)
            if not kind:
                continue
            decorated = decorated or kind in _NODE_OPENERS
        tokens.append((kind, start, end))
    last = tokens[-1][2] if tokens else 0
    tokens.append((END, last, last))
    return _undecorate(_fold_nodes(source, tokens)) if decorated else tokens, marked_comments


def _starts_effect_arm(tokens: list[Token], text: str, end: int) -> bool:
    following = literals.pattern(_EFFECT).match(text, end)
    return bool(
        tokens
        and tokens[-1][0] in ("|", "with")
        and following
        and following[1] not in ("when", "as")
    )


def _directive(tokens: list[Token], text: str, start: int) -> re.Match[str] | None:
    """Scans a toplevel directive. A `#` that follows an expression is a method call instead."""
    if tokens and tokens[-1][0] not in (";;", "DIRECTIVE"):
        return None
    return literals.pattern(_DIRECTIVE).match(text, start)


def _skip(text: str, position: int, chars: frozenset[str]) -> int:
    while text[position : position + 1] in chars:
        position += 1
    return position


def _scan_other(source: Source, start: int) -> tuple[str, int]:
    """The kind and end of a rarer token. The kind is empty for text that is skipped."""
    text = source.text
    first, second = text[start], text[start + 1 : start + 2]
    if first == ".":
        if second in _AFTER_DOT:
            return "DOT_OPERATOR", _skip(text, start + 1, _SYMBOL_CHARS)
        return ("..", start + 2) if second == "." else (".", start + 1)
    if first == "[":
        kind = next((o for o in _NODE_OPENERS if text.startswith(o, start)), "[")
        return kind, start + len(kind)
    if first == "{":
        return literals.scan_quoted_string(source, start) or ("{", start + 1)
    if first == '"':
        return "STRING", literals.scan_string(source, start)
    if first == "'":
        return literals.scan_quote(source, start)
    if "0" <= first <= "9":
        return literals.scan_number(source, start)
    if first in "!~?#":
        return _scan_prefix(source, start)
    if first == "\r" and text.startswith("\n", end := _skip(text, start, frozenset("\r"))):
        return "", end
    raise literals.illegal_character(source, start)


def _scan_prefix(source: Source, start: int) -> tuple[str, int]:
    text = source.text
    first = text[start]
    end = _skip(text, start + 1, _PREFIX_CHARS)
    if end > start + 1:
        if text[start:end] == "!=":
            return "INFIX0", end
        return "HASH_OPERATOR" if first == "#" else "PREFIX", end
    if first in "~?" and (label := literals.pattern(_LABEL).match(text, start)):
        if label[1] in KEYWORDS and label[1] != "_":
            message = f"`{label[1]}` is a keyword, so it cannot be a label"
            raise InputError(message, Span(source, start, label.end()))
        return "LABEL" if first == "~" else "OPTIONAL_LABEL", label.end()
    starts_line = first == "#" and (start == 0 or text[start - 1] == "\n")
    if starts_line and (directive := literals.pattern(_LINE_DIRECTIVE).match(text, start)):
        return "", directive.end()
    return first, end


def _fold_nodes(source: Source, tokens: list[Token]) -> list[Token]:
    """Makes one token of each attribute and extension node. A payload need only be balanced."""
    folded = []
    unclosed: list[Token] = []
    names = False  # whether this token is in the node's name, where `end` is only a word
    previous = ""
    for token in tokens:
        kind, _, end = token
        names = previous in _NODE_OPENERS or (names and "." in (previous, kind))
        previous = kind
        if names and kind in KEYWORDS:
            continue
        if kind in (_BRACKETS if unclosed else _NODE_OPENERS):
            unclosed.append(token)
        elif not unclosed:
            folded.append(token)
        elif kind in _CLOSING or kind == END:
            opener, start, opener_end = unclosed.pop()
            if kind != _BRACKETS[opener]:
                message = f"syntax error: expected `{_BRACKETS[opener]}` to close this `{opener}`"
                raise InputError(message, Span(source, start, opener_end))
            if not unclosed:
                folded.append((_NODE_OPENERS[opener], start, end))
    return folded


def _undecorate(tokens: list[Token]) -> list[Token]:
    """Rewrites `keyword%name[@attribute]`, so that the grammar need not allow it at each one."""
    plain: list[Token] = []
    index = 0
    while index < len(tokens):
        kind = tokens[index][0]
        plain.append(tokens[index])
        index += 1
        overriding = kind == "!" and len(plain) > 1 and plain[-2][0] in _DECORATED_KEYWORDS
        if kind not in _DECORATED_KEYWORDS and kind != ";" and not overriding:
            continue
        if tokens[index][0] == "%" and (after := _skip_extension_name(tokens, index)):
            index = after
            _mark_extended(plain, tokens[index - 1][2])
        while kind != ";" and tokens[index][0] == "ATTRIBUTE":
            index += 1
    return plain


def _skip_extension_name(tokens: list[Token], percent: int) -> int | None:
    index = percent + 1
    while tokens[index][0] in ("LIDENT", "UIDENT") or tokens[index][0] in KEYWORDS:
        if tokens[index + 1][0] != ".":
            return index + 1
        index += 2
    return None


def _mark_extended(plain: list[Token], end: int) -> None:
    """Marks the construct whose keywords end the list."""
    kind, start, _ = plain[-1]
    if kind in (";", "begin"):
        plain[-1] = ("SEMI_EXTENDED" if kind == ";" else "BEGIN_EXTENDED", start, end)
        return
    first = len(plain) - 1
    while first and f"{plain[first - 1][0]} {plain[first][0]}" in _KEYWORD_PAIRS:
        first -= 1
    packed = plain[first][0] == "module" and first > 0 and plain[first - 1][0] == "("
    if kind not in ("new", "object") and not packed:  # those are unsupported anyway
        plain.insert(first, ("EXTENDED", plain[first][1], plain[first][2]))
