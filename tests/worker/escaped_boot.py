"""Starts the real template with an engine that runs plain Python, as a program that had escaped the interpreter could.

Such a program has `port`, `job`, the names of `sabline.runtime.port`, and `send(bytes)`. Its `result` is the run's.
"""

import os
import runpy
import sys
import types


class PlainPython:
    def __init__(self, port):
        from sabline.runtime import port as messages

        self.names = {**vars(messages), "__name__": "escaped", "port": port, "send": port.send, "NONE": frozenset()}
        self.names["HERE"] = messages.Span(1, 0, 1, 1)

    def run(self, job):
        self.names.update(job.inputs, job=job, result=None)
        exec(job.source, self.names)
        return self.names["Finished"](self.names["result"], frozenset(), frozenset(), 0)


engine = types.ModuleType("sabline.language.interpreter")
engine.Interpreter, engine.warm_up = PlainPython, lambda: None
sys.modules[engine.__name__] = engine
sys.dont_write_bytecode = True  # Or the template would load the language's library, to cache it.
package = next(argument for argument in sys.argv if argument.startswith("sabline=")).partition("=")[2]
runpy.run_path(os.path.join(package, "worker", "boot.py"), run_name="__main__")
