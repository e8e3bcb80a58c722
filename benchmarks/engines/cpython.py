"""Python itself: no sandbox, and the tools' own objects. The last line of every workload is its result."""

from benchmarks.engines import Tools


def run(name: str, source: str, tools: Tools) -> object:
    body, _, last = source.rstrip().rpartition("\n")
    variables: dict[str, object] = dict(tools)
    exec(body, variables)
    return eval(last, variables)
