"""Finding a project's liquid.toml. What reads one is imported only if there is one."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from liquid.base.files import file_error

NAME = "liquid.toml"


def settings_for(paths: Iterable[str], file: str | None = None) -> dict[str, Any]:
    """The settings in `file`, or else in the liquid.toml above the paths, if there is one.

    The keys are fields of `Options`, `paths` and `baseline`.
    """
    if file is None:
        folders = {p if os.path.isdir(p) else os.path.dirname(p): p for p in paths}
        owners = {_nearest(folder): path for folder, path in folders.items()}
        if len(owners) > 1:
            one, other, *_ = owners.values()
            advice = "check them apart, or give --config or --no-config"
            raise file_error(other, f"this and {one} are not under the same {NAME}; {advice}")
        file = next(iter(owners), None)
    if file is None:
        return {}
    from liquid.config.reading import read

    return read(file)


def _nearest(folder: str) -> str | None:
    """The search ends at `_build`, where a dune rule sees only what it depends on."""
    folder = os.path.realpath(folder)
    while not os.path.isfile(file := os.path.join(folder, NAME)):
        folder, name = os.path.split(folder)
        if name in ("", "_build"):
            return None
    return os.path.relpath(file)
