import os
import subprocess

from tests.office import SABLINE

ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in ("FORCE_COLOR", "NO_COLOR")}


def sabline(folder, *arguments, stdin="", files=None, **environment):
    """Run the command in `folder`, having written `files` there. It must never show a traceback."""
    for name, content in (files or {}).items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    done = subprocess.run(
        [*SABLINE, *map(str, arguments)],
        cwd=folder,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=ENVIRONMENT | environment,
    )
    assert "Traceback" not in done.stderr
    return done
