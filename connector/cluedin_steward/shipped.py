"""The repository's `queries/` and `config/`, which the wheel carries beside the package."""

from pathlib import Path

_PACKAGES = Path(__file__).parents[1]
# A checkout reads its own files, because the copies that an editable install makes go stale.
SHIPPED = _PACKAGES.parent if _PACKAGES.name == "connector" else _PACKAGES / "cluedin_steward_files"


def shipped_text(folder: str, name: str) -> str:
    return (SHIPPED / folder / name).read_text(encoding="utf-8")
