import asyncio
import contextvars
import queue
import sqlite3
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor

import psutil
import pytest

import sabline
from sabline.budget import BudgetText
from tests.office import office_session

ENDLESS = "started()\nwhile True:\n    pass"


def workers():
    """This process's children are templates, and theirs are workers."""
    return {worker for template in psutil.Process().children() for worker in template.children()}


def test_fifty_sessions_at_once_stay_apart_and_outlive_one_that_is_killed():
    count = 50
    everyone, release = threading.Barrier(count + 1, timeout=120), threading.Event()
    budget = BudgetText(
        "budget.yaml",
        "version: 1\ntools: {mine: allow, hold: allow, send: {calls: 2, args: {to: {vouched_by: [mine]}}}}",
    )

    def converse(number):
        sent = []

        def hold():
            everyone.wait()
            release.wait(120)

        tools = {"mine": lambda: f"user{number}", "hold": hold, "send": lambda to: sent.append(to)}
        with sabline.Session(tools, budget=budget) as session:
            assert session.run(f"name = mine()\nonly_{number} = {number}").ok
            # The first session is the one that holds far more memory than the rest.
            held = session.run(f"ballast = 'x' * {40_000_000 if number == 0 else 1}\nhold()\nsend(name)")
            if not held.ok:
                return held.code, sent, session.run("mine()").calls[0].id
            assert session.run(f"only_{number}").value == number
            assert "NameError" in session.run(f"only_{(number + 1) % count}").error
            assert session.run(f"send('user{(number + 1) % count}')").code == "E330"
            return session.run(f"send('user{number}')\nsend('user{number}')").code, sent, None

    with ThreadPoolExecutor(count) as pool:
        outcomes = pool.map(converse, range(count))
        try:
            everyone.wait()
            running = workers()
            assert len(running) >= count
            max(running, key=lambda worker: worker.memory_info().rss).kill()
        finally:
            release.set()
        killed, *others = outcomes
    assert killed == ("E607", [], 3)
    assert others == [("E322", [f"user{number}"] * 2, None) for number in range(1, count)]


def test_threads_take_turns_in_one_session():
    with office_session(allow="tool:sink") as session, ThreadPoolExecutor(8) as pool:
        session.run("n = 0")
        results = list(pool.map(session.run, ["before = n\nsink(n)\nn = before + 1\nn"] * 40))
    assert sorted((result.value, result.calls[0].id) for result in results) == [(n, n) for n in range(1, 41)]


def test_plain_tools_run_on_the_callers_thread():
    database = sqlite3.connect(":memory:")
    assert sabline.run("one()", {"one": lambda: database.execute("select 1").fetchone()}, allow="tool").value == [1]
    database.close()


def test_a_tool_cannot_enter_its_own_session():
    with sabline.Session({"again": lambda: session.run("1")}, allow="tool") as session:
        assert "cannot run a program in the session that called it" in session.run("again()").error


def test_a_run_can_be_parked_on_a_question_and_answered_from_another_thread():
    questions = queue.Queue()

    def park(question):
        questions.put(answer := Future())
        return answer

    with office_session(budget="version: 1\ntools: {pay: ask}", approve=park) as session, ThreadPoolExecutor() as pool:
        running = pool.submit(session.run, "pay(amount=1)\npay(amount=2)")
        questions.get(timeout=60).set_result(True)
        unanswered = questions.get(timeout=60)
        session.cancel()
        assert (running.result().code, len(running.result().calls)) == ("E608", 1)
        assert unanswered.cancelled()


@pytest.mark.parametrize("stop", ["cancel", "close"])
def test_another_thread_can_stop_a_program(stop):
    started = threading.Event()
    with sabline.Session({"started": started.set}, allow="tool") as session, ThreadPoolExecutor() as pool:
        running = pool.submit(session.run, ENDLESS)
        assert started.wait(60)
        getattr(session, stop)()
        assert running.result(10).code == "E608"
        assert session.run("1").code == (None if stop == "cancel" else "E333")


def test_async_tools_run_on_the_callers_loop_and_in_its_context():
    user = contextvars.ContextVar("user")

    async def converse(name, everyone):
        loop = asyncio.get_running_loop()

        async def meet():
            await everyone.wait()
            return [user.get(), asyncio.get_running_loop() is loop]

        user.set(name)
        async with sabline.Session({"meet": meet, "who": lambda: user.get()}, allow="tool") as session:
            return (await session.arun("meet() + [who()]")).value

    async def main():
        everyone = asyncio.Barrier(len(names))  # More runs than the loop has pooled threads on a small machine.
        return await asyncio.gather(*(converse(name, everyone) for name in names))

    names = list("abcdefghijkl")
    assert asyncio.run(main()) == [[name, True, name] for name in names]


def test_cancelling_arun_ends_the_program_and_its_tool():
    async def main():
        began, ended = asyncio.Event(), asyncio.Event()

        async def started():
            began.set()

        async def hangs():
            began.set()
            try:
                await asyncio.sleep(300)
            finally:
                ended.set()

        async with sabline.Session([started, hangs], allow="tool") as session:
            for source in (ENDLESS, "hangs()\nstarted()"):
                began.clear()
                running = asyncio.create_task(session.arun(source))
                await began.wait()
                running.cancel()
                with pytest.raises(asyncio.CancelledError):
                    await running
            await asyncio.wait_for(ended.wait(), 30)
            return await asyncio.wait_for(session.arun("started()"), 30)

    assert [call.id for call in asyncio.run(main()).calls] == [3]


def test_cancelling_a_run_that_waits_its_turn_spares_the_one_that_is_running():
    async def main():
        began, release = asyncio.Event(), asyncio.Event()

        async def hold():
            began.set()
            await release.wait()

        async with sabline.Session([hold], allow="tool") as session:
            first = asyncio.create_task(session.arun("x = 1\nhold()\nx"))
            await began.wait()
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(session.arun("x = 2"), 0.05)
            release.set()
            return (await first).value, (await session.arun("x")).value

    assert asyncio.run(main()) == (1, 1)


def test_sessions_leave_no_worker_and_no_descriptor_behind():
    def use():
        sabline.run("1")
        sabline.run("print(1)", allow="")
        sabline.Session().run("1")  # Never closed.
        return psutil.Process().num_fds()

    descriptors, before = use(), len(workers())
    assert max(use() for _ in range(10)) <= descriptors
    deadline = time.monotonic() + 30
    while len(workers()) > max(before, 1):
        assert time.monotonic() < deadline
        time.sleep(0.02)
