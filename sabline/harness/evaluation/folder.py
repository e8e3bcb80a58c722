"""The folder of an evaluation. It belongs to one set of settings, and to one process at a time."""

from __future__ import annotations

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sabline.errors import Problem, SetupError
from sabline.harness.baseline import moves, read_baseline, write_baseline
from sabline.harness.evaluation.record import Settings

_FORMAT = "sabline.eval-settings/1"
_SETTINGS = "settings.json"


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    try:
        out.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(out, os.O_RDONLY)
    except OSError as error:
        raise SetupError(Problem("E204", f"the folder {out} cannot be made: {error.strerror}")) from None
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SetupError(Problem("E201", f"another evaluation is using {out}", "wait for it to end")) from None
        yield
    finally:
        os.close(descriptor)


def recorded_settings(out: Path) -> Settings:
    if not (out / _SETTINGS).is_file():
        raise SetupError(Problem("E204", f"{out} holds no evaluation", "give the --out of an earlier `sabline eval`"))
    try:
        return Settings.model_validate(read_baseline(out / _SETTINGS, _FORMAT))
    except (SetupError, ValueError):
        raise SetupError(Problem("E207", f"{out / _SETTINGS} is not as Sabline wrote it", "use a new --out")) from None


def check_settings(out: Path, settings: Settings) -> None:
    """Runs that were made with other settings must never be counted with these."""
    if not (out / _SETTINGS).exists():
        if any(not path.name.startswith(".") for path in out.iterdir()):
            raise SetupError(Problem("E201", f"{out} is not empty, and holds no evaluation", "use a new --out"))
    elif changed := list(moves(recorded_settings(out).model_dump(), settings.model_dump())):
        message = f"{out} holds an evaluation with other settings ({'; '.join(map(str, changed))})"
        advice = (
            "the pack's files have changed, so" if changed[0].path == ("pack_id",) else "give the same settings, or"
        )
        raise SetupError(Problem("E201", message, f"{advice} use a new --out"))


def record_settings(out: Path, settings: Settings) -> None:
    write_baseline(out / _SETTINGS, {"schema": _FORMAT, **settings.model_dump()})


def release(out: Path) -> None:
    """No run was made, so other settings may have the folder."""
    shutil.rmtree(out / "logs", ignore_errors=True)
    (out / _SETTINGS).unlink()
