"""`sabline run --tools MANIFEST`: the tools are in another process, beyond standard input and output."""

import sys
import tempfile
from pathlib import Path

from benchmarks.engines import Timed, Tools
from benchmarks.engines.door import serve


def run(name: str, source: str, tools: Tools, cold: bool = False) -> Timed:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, f"{name}.sab")
        program.write_text(source)
        return serve(Path(sys.executable).with_name("sabline"), program, tools, cold)
