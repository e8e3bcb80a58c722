"""Monty, with one pool for all programs. It checks no call, and uses its processes again."""

import atexit

from pydantic_monty import Monty

from benchmarks.engines import Tools

_pool = Monty().__enter__()
atexit.register(_pool.__exit__, None, None, None)


def run(name: str, source: str, tools: Tools) -> object:
    with _pool.checkout(limits={"max_suspensions": 10**9}) as session:
        return session.feed_run(source, external_lookup=tools)
