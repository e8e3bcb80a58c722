"""`sabline new`."""

import shlex
import shutil
from pathlib import Path
from typing import Annotated

import typer

from sabline.errors import Problem, SetupError, printable

_STARTER = Path(__file__).parents[1] / "harness" / "starter"


def command(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, or an empty one.")]) -> None:
    """Start a pack: a small world, two tasks, an attack and the budget that stops it."""
    files = sorted(path.relative_to(_STARTER) for path in _STARTER.rglob("*") if path.suffix in (".py", ".yaml"))
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise SetupError(Problem("E204", f"{folder} exists, and is not an empty folder", "name a new folder"))
        for file in files:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(_STARTER / file, folder / file)
    except OSError as error:
        raise SetupError(Problem("E204", f"{folder} cannot be written: {error.strerror}")) from None
    for file in files:
        print(printable(f"wrote {folder / file}"))
    print(printable(f"Now run: sabline test {shlex.quote(str(folder))}"))
