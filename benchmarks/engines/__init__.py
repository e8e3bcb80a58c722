"""Each module runs a program with one contender, by `run(name, source, tools)`, and imports nothing of the others.

`run` gives the program's result. A contender that starts a process for each program gives a `Timed` result instead,
so that its start-up counts in the cold row alone.
"""


class Timed:
    def __init__(self, value: object, seconds: float) -> None:
        self.value, self.seconds = value, seconds
