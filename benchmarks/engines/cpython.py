"""Python itself: no sandbox, and the tools' own objects. The last line of every workload is its result."""


def run(name, source, tools):
    body, _, last = source.rstrip().rpartition("\n")
    variables = dict(tools)
    exec(body, variables)
    return eval(last, variables)
