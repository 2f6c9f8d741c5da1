"""The last line of an optimized file, by which a later run knows that it may replace the file."""

from __future__ import annotations

import re
from zlib import crc32

from liquid.base.files import file_error, read

_STAMP = re.compile(r"(?<=\n)\(\* Written by liquid optimize; checksum ([0-9a-f]{8}) \*\)\r?\n\Z")


def stamped(text: str) -> str:
    """`text` has one character for each byte. A stamp that it has already is dropped."""
    text = _STAMP.sub("", text)
    newline = "\r\n" if "\r\n" in text else "\n"
    text += "" if text.endswith("\n") else newline
    return f"{text}(* Written by liquid optimize; checksum {_checksum(text)} *){newline}"


def recognise(path: str) -> None:
    text = read(path).text
    found = _STAMP.search(text)
    if not found or found[1] != _checksum(text[: found.start()]):
        why = "this file was not written by `liquid optimize`, or has been edited since"
        raise file_error(path, why)


def _checksum(text: str) -> str:
    """Git may convert line ends, which is no edit."""
    return format(crc32(text.replace("\r\n", "\n").encode("latin-1")), "08x")
