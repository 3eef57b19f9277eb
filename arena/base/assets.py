"""Where the templates and the static files are."""

from pathlib import Path


def asset_folder(name: str) -> Path:
    """Inside the package once it is installed, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name
