"""What the commands that face a model share."""

import os
from typing import Annotated

from typer import Option

from sabline.agent import Model, extractor
from sabline.errors import Problem, SetupError
from sabline.hosts import Host, load_tools
from sabline.hosts.combined import CombinedHost
from sabline.hosts.stdio import ManifestHost

Blind = Annotated[bool, Option("--blind", help="The model sees errors' codes and lines, and nothing a tool returns.")]
ExtractModel = Annotated[
    str | None, Option("--extract-model", metavar="MODEL", help="Offer the tool `extract`, which this model serves.")
]
Receipts = Annotated[
    str | None, Option("--receipts", metavar="FOLDER", help="Record the session in a new file in this folder.")
]


def load_with_extract(tools: list[str] | None, extract_model: str | Model | None) -> Host:
    return load_tools([*(tools or ()), extractor(extract_model)] if extract_model else tools)


def receipt_in(folder: str | None) -> str | None:
    return None if folder is None else os.path.join(folder or ".", "")


def require_callable(host: Host) -> None:
    for part in host.hosts if isinstance(host, CombinedHost) else [host]:
        if isinstance(part, ManifestHost):
            message = f"{part.manifest.origin} is a manifest, whose tools only `sabline run` can call"
            raise SetupError(Problem("E203", message, "give a .py file, or a JSON file with mcpServers"))
