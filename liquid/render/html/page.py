"""What the pages share: the frame, the style, and the escaping of the user's text."""

from __future__ import annotations

import base64
import hashlib
import html
from collections.abc import Iterable
from pathlib import Path

from liquid import __version__
from liquid.render.text import PRINTABLE

# No status is told by its colour alone.
SIGNS = {
    "proved": "✓",
    "assumed": "≈",
    "handled": "↩",
    "unproved": "?",
    "refuted": "✗",
    "unsupported": "∅",
    "warning": "!",
    "error": "✗",
    "safe": "✓",
    "unknown": "?",
    "unsafe": "✗",
}


def escape(text: str) -> str:
    return html.escape(text.translate(PRINTABLE))


def badge(status: str, text: str = "") -> str:
    sign = f'<span aria-hidden="true">{SIGNS[status]}</span>'
    return f'<span class="badge {status}">{sign} {escape(text or status)}</span>'


def table(headings: Iterable[str], rows: Iterable[Iterable[str]], kind: str = "") -> str:
    """The cells are HTML already."""
    head = "".join(f'<th scope="col">{each}</th>' for each in headings)
    body = "\n".join(f"<tr>{''.join(f'<td>{each}</td>' for each in row)}</tr>" for row in rows)
    return f'<div class="scroll"><table class="{kind}"><tr>{head}</tr>{body}</table></div>'


def asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def page(title: str, parts: Iterable[str], script: str = "") -> str:
    """It is ASCII, so that it outlasts any encoding of standard output. Its policy allows no
    request, and no script but its own."""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    lines = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title><style>{asset('style.css')}</style></head><body><main>",
        *parts,
        f"</main><footer>liquid {__version__}</footer>",
        f"<script>{script}</script></body></html>\n",
    ]
    return "\n".join(lines).encode("ascii", "xmlcharrefreplace").decode()
