"""Fills in from liquid.toml what the command line left open."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from liquid.config import settings_for

# A flag that makes one of these choices overrides the file's other way to make it.
_RIVALS = {
    "ideal": ("strict",),
    "strict": ("ideal",),
    "entries": ("library", "program"),
    "library": ("entries", "program"),
    "program": ("library",),
}


def configure(args: argparse.Namespace, flags: Sequence[str]) -> None:
    """A command takes the settings that it has flags for."""
    if "config" not in args:
        return
    paths = getattr(args, "paths", None) or [getattr(args, "path", ".")]
    if settings := {} if args.no_config else settings_for(paths, args.config):
        # argparse gives no default to what is already there, so the flags alone show.
        given = args.parser.parse_args(flags, argparse.Namespace(**dict.fromkeys(vars(args))))
        for key, value in settings.items():
            overridden = any(getattr(given, rival, None) for rival in _RIVALS.get(key, ()))
            wanted = key in args and key not in getattr(args, "flags_only", ())
            if wanted and getattr(given, key) in (None, []) and not overridden:
                setattr(args, key, value)
    if "paths" in args and not args.paths and "path" not in args:
        args.paths = ["."]
