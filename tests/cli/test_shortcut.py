import inspect
from unittest import mock

import typer
from hypothesis import example, given
from hypothesis import strategies as st

from sabline.cli import run
from sabline.cli.app import run_command
from sabline.cli.running import run_program
from sabline.cli.shortcut import FLAGS, read_run

values = st.sampled_from(["7", "007", "0.5", "1e3", "-1", "", "-", "--", "a=b", " é ", "--json", "--help"])
flags = st.sampled_from(FLAGS)
phrases = st.one_of(
    st.tuples(flags, st.sampled_from(["7", "12"])),
    st.tuples(flags, values),
    st.builds(lambda flag, value: (f"{flag}={value}",), flags, values),
    st.tuples(flags),
)


def in_full(arguments):
    bound = inspect.signature(run_program).bind(**arguments)
    bound.apply_defaults()
    return bound.arguments


@given(st.lists(phrases, max_size=2), st.lists(phrases, max_size=2), st.sampled_from(["p.sab", "-", ""]))
@example([("--tools", "a"), ("--json",)], [("--tools=b",), ("--task", "--help"), ("--seed", "007")], "-")
@example([("--task", "a"), ("--task=",)], [("--tool-timeout", "0.5"), ("--input", "a=1")], "p.sab")
def test_what_the_shortcut_accepts_typer_reads_the_same_way(before, after, program):
    arguments = ["run", *(word for phrase in (*before, (program,), *after) for word in phrase)]
    if (quick := read_run(arguments)) is not None:
        with mock.patch.object(run, "run_program", return_value=0) as through_typer:
            assert run_command(arguments) == 0
        assert in_full(quick) == in_full(through_typer.call_args.kwargs)


def test_the_shortcut_knows_every_flag():
    app = typer.Typer(add_completion=False)
    app.command()(run.command)
    declared = {name for parameter in typer.main.get_command(app).params for name in parameter.opts}
    assert declared - {"program"} == set(FLAGS)
    assert read_run(["run", "p.sab", "--allow", "io"]) == {"program": "p.sab", "allow": ["io"]}
