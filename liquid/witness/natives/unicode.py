"""Unicode characters, and their encodings in strings and bytes. A character is its code."""

from __future__ import annotations

from liquid.witness import integers
from liquid.witness.comparison import compare, relate
from liquid.witness.machine import Machine
from liquid.witness.natives import named
from liquid.witness.natives.strings import append
from liquid.witness.natives.vectors import check_index
from liquid.witness.notation import integer_text
from liquid.witness.values import Native, Text

_BELOW_SURROGATES, _ABOVE_SURROGATES, _LAST, _REPLACEMENT = 0xD7FF, 0xE000, 0x10FFFF, 0xFFFD
_CODECS = {"8": "utf-8", "16be": "utf-16-be", "16le": "utf-16-le"}


def _is_valid(code: int) -> bool:
    return 0 <= code <= _BELOW_SURROGATES or _ABOVE_SURROGATES <= code <= _LAST


def _of_int(m: Machine, code: int) -> int:
    low, high = (0, _BELOW_SURROGATES) if code < _ABOVE_SURROGATES else (_ABOVE_SURROGATES, _LAST)
    if not (m.at_most(low, code) and m.at_most(code, high)):
        m.reject(f"the code is {integer_text(code)}", None)
    return code


def _to_char(m: Machine, code: int) -> int:
    return code if m.at_most(code, 255) else m.reject(f"the code is {code:d}", None)


def _next(m: Machine, code: int, step: int) -> int:
    if not (m.at_most(code, _LAST, 1) if step > 0 else m.at_most(1, code)):
        m.reject(f"the code is {code:d}", None)
    if _is_valid(code + step):
        return integers.add(m, code, step)
    return _ABOVE_SURROGATES if step > 0 else _BELOW_SURROGATES


def _decode(is_valid: bool, length: int, code: int = _REPLACEMENT) -> int:
    """A `utf_decode`, packed as OCaml packs it."""
    return integers.wrap((8 * is_valid | length) << 24) | code


def _encoding(name: str, codec: str) -> dict[str, Native]:
    def get(m: Machine, content: Text, index: int) -> int:
        check_index(m, index, content.length)
        part = bytes(content[index : index + 4])
        try:
            part.decode(codec)
        except UnicodeDecodeError as error:  # both stop at the longest prefix of an encoding
            if error.start == 0:
                return _decode(False, error.end)
        character = part.decode(codec, "ignore")[0]
        return _decode(True, len(character.encode(codec)), ord(character))

    def put(m: Machine, content: Text, index: int, code: int) -> int:
        encoded = chr(code).encode(codec)
        fits = index + len(encoded) <= len(content)
        m.insist(fits or 0 <= index < len(content) or name != "8" or code < 128)
        check_index(m, index, content.length)
        if fits:
            content[index : index + len(encoded)] = encoded
            m.writes += 1
        return len(encoded) * fits

    def is_valid(m: Machine, content: Text) -> bool:
        m.spend(len(content) // 8)
        return bytes(content).decode(codec, "ignore").encode(codec) == bytes(content)

    return {
        f"String.get_utf_{name}_uchar Bytes.get_utf_{name}_uchar": get,
        f"Bytes.set_utf_{name}_uchar": put,
        f"String.is_valid_utf_{name} Bytes.is_valid_utf_{name}": is_valid,
        f"Buffer.add_utf_{name}_uchar": lambda m, b, u: append(m, b, list(chr(u).encode(codec))),
    }


_CHARACTERS: dict[str, Native] = {
    "min": lambda m: 0,
    "max": lambda m: _LAST,
    "bom": lambda m: 0xFEFF,
    "rep": lambda m: _REPLACEMENT,
    "is_valid": lambda m, code: _is_valid(code),
    "of_int unsafe_of_int": _of_int,
    "to_int of_char": lambda m, code: code,
    "is_char": lambda m, code: relate(m, "<=", code, 255, m.site),
    "to_char unsafe_to_char": _to_char,
    "succ": lambda m, code: _next(m, code, 1),
    "pred": lambda m, code: _next(m, code, -1),
    "equal": lambda m, u, v: relate(m, "=", u, v, m.site),
    "compare": lambda m, u, v: compare(m, u, v),
    "utf_8_byte_length": lambda m, code: len(chr(code).encode()),
    "utf_16_byte_length": lambda m, code: 2 if code <= 0xFFFF else 4,
    "utf_decode": lambda m, length, code: _decode(True, length, code),
    "utf_decode_invalid": lambda m, length: _decode(False, length),
    "utf_decode_is_valid": lambda m, decode: decode >> 27 == 1,
    "utf_decode_length": lambda m, decode: decode >> 24 & 7,
    "utf_decode_uchar": lambda m, decode: decode & 0xFFFFFF,
}

NATIVES = named("Uchar", _CHARACTERS) | named(
    "", {key: each for pair in _CODECS.items() for key, each in _encoding(*pair).items()}
)
