import subprocess
import sys
from unittest.mock import patch

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests.office import office_session
from tests.receipts.recording import BUDGET, WRITE_TO_EVE


def spans_of(*programs, **settings):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    with patch.object(trace, "get_tracer_provider", lambda: provider), office_session(BUDGET, **settings) as session:
        for program in programs:
            session.run(program)
    return exporter.get_finished_spans()


def test_a_run_is_a_span_with_one_for_each_call():
    *calls, run = spans_of("commit('a')\ntry: broken()\nexcept ToolError: pay(amount=1)", answers=[True])
    assert [(span.name, span.attributes["sabline.verdict"], span.attributes.get("error.type")) for span in calls] == [
        ("execute_tool commit", "allowed", None),
        ("execute_tool broken", "allowed", "ToolError"),
        ("execute_tool pay", "E321", "E321"),
    ]
    assert [event.name for event in calls[0].events] == ["question", "answer"]
    assert {span.parent.span_id for span in calls} == {run.context.span_id}
    assert (run.name, run.attributes["sabline.calls"], run.attributes["error.type"]) == ("sabline.run", 2, "E321")


def test_spans_hold_no_values():
    programs = [WRITE_TO_EVE, "tool(page(), {})", "raise ValueError(page())", "broken()"]
    exported = "".join(span.to_json() for span in spans_of(*programs, task="Answer Dora"))
    assert exported.count('"name": "sabline.run"') == 4
    assert [word for word in ("example", "Invoice", "Dora", "disk", "subject") if word in exported] == []


def test_a_host_that_traces_gets_spans_unasked_with_its_tools_own_below_them():
    source = """
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
import sabline
trace.set_tracer_provider(provider := TracerProvider())
line = lambda span: f"{span.name},{span.context.span_id},{span.parent and span.parent.span_id}\\n"
provider.add_span_processor(export.SimpleSpanProcessor(export.ConsoleSpanExporter(formatter=line)))
def search():
    trace.get_tracer("host").start_span("query").end()
sabline.run("search()", [search], allow="tool")
"""
    printed = subprocess.check_output([sys.executable, "-c", source], text=True)
    names, ids, parents = zip(*(line.split(",") for line in printed.splitlines()), strict=True)
    assert names == ("query", "execute_tool search", "sabline.run")
    assert parents == (*ids[1:], "None")
