"""smolagents' local executor, in the host's process. Its limits are raised so that every workload finishes."""

from smolagents import local_python_executor

from benchmarks.engines import Tools

local_python_executor.MAX_OPERATIONS = local_python_executor.MAX_WHILE_ITERATIONS = 10**12


def run(name: str, source: str, tools: Tools) -> object:
    executor = local_python_executor.LocalPythonExecutor([], timeout_seconds=None)
    executor.send_tools(tools)
    return executor(source).output
