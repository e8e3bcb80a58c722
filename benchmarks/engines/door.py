"""The host's side of `sabline.tools-door/1`, which both Sabline and sabline-lang speak."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.engines import Timed, Tools

_TYPES = {str: "string", int: "integer"}


def serve(executable: Path, program: Path, tools: Tools, cold: bool) -> Timed:
    """Time one run: if `cold`, the whole life of the process, and otherwise from its first call to its `exit`.

    sabline-lang is still starting up when it says `ready`, so that counts only for a program that makes no call.
    """
    with tempfile.TemporaryDirectory() as folder:
        manifest = Path(folder, "tools.json")
        described = {name: {"arguments": _schema(function)} for name, function in tools.items()}
        manifest.write_text(json.dumps({"schema": "sabline.tools/1", "tools": described}))
        grants = ",".join(["io", *(f"tool:{name}" for name in tools)])
        command = [str(executable), "run", str(program), "--tools", str(manifest), "--allow", grants]
        with Path(folder, "errors").open("w+") as errors:
            launched = time.perf_counter()
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors) as process:
                outcome = _converse(process, tools)
            ended = time.perf_counter()
            if outcome is None or process.returncode:
                errors.seek(0)
                raise RuntimeError(errors.read())
    return Timed(outcome.value, ended - launched) if cold else outcome


def _converse(process: subprocess.Popen[bytes], tools: Tools) -> Timed | None:
    assert process.stdin and process.stdout
    output, first_call = [], 0.0
    for line in process.stdout:
        event = json.loads(line)
        match event["event"]:
            case "call":
                first_call = first_call or time.perf_counter()
                reply = {"id": event["id"], "result": tools[event["tool"]](**event["arguments"])}
                process.stdin.write(json.dumps(reply).encode() + b"\n")
                process.stdin.flush()
            case "output":
                output.append(event["text"])
            case "ready":
                ready = time.perf_counter()
            case "exit":
                return Timed(event.get("result", "\n".join(output)), time.perf_counter() - (first_call or ready))
    return None


def _schema(function: Callable[..., object]) -> dict[str, object]:
    kinds = {name: kind for name, kind in function.__annotations__.items() if name != "return"}
    properties = {name: {"type": _TYPES[kind]} for name, kind in kinds.items()}
    return {"type": "object", "properties": properties, "required": list(properties)}
