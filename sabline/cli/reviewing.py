"""What the commands that run nothing have in common."""

from __future__ import annotations

from sabline.cli.common import claim_stdout
from sabline.hosts import load_tools
from sabline.manifest import Manifest


def read_manifest(tools: list[str] | None) -> Manifest:
    """The tools on offer. A Python file is imported and a server is started to learn them, but none is called."""
    claim_stdout()
    with load_tools(tools) as host:
        return host.manifest


def print_text(text: str) -> None:
    stdout = claim_stdout()
    stdout.write(f"{text}\n".encode(errors="backslashreplace"))
    stdout.flush()
