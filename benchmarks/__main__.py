"""`python -m benchmarks`: measure Sabline beside its peers, and print the figures."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from benchmarks.contenders import PEERS, ROOT, BenchmarkError
from benchmarks.report import report
from benchmarks.rows import ROWS, Bench

PAGE = ROOT / "docs" / "performance.md"
BEGIN, END = "<!-- figures: written by `python -m benchmarks --write` -->", "<!-- end of figures -->"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Measure Sabline beside its peers.")
    parser.add_argument("--rows", nargs="+", choices=ROWS, help="what to measure (default: all)")
    parser.add_argument("--peers", nargs="*", choices=PEERS, help="default: all; with no name, none")
    parser.add_argument("--rounds", type=int, default=11, help="the most runs of one measure (default: 11)")
    parser.add_argument("--tiny", action="store_true", help="one round and small sizes, to try the command")
    parser.add_argument("--write", action="store_true", help="put the figures of a whole run in docs/performance.md")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    if options.write and (options.rows or options.peers is not None or options.tiny):
        parser.error("--write needs a whole run, so it takes none of --rows, --peers and --tiny")

    peers = [peer for name, peer in PEERS.items() if options.peers is None or name in options.peers]
    rounds, shrink = (1, 20) if options.tiny else (options.rounds, 1)
    try:
        with Bench(peers, rounds, shrink) as bench:
            measured = {name: row(bench) for name, row in ROWS.items() if name in (options.rows or ROWS)}
        figures = report(measured, peers, rounds)
        print(figures)
        if options.write:
            write_figures(PAGE, figures)
    except BenchmarkError as error:
        sys.exit(f"error: {error}")


def write_figures(page: Path, figures: str) -> None:
    before, _, rest = page.read_text().partition(BEGIN)
    _, found, after = rest.partition(END)
    if not found:
        raise BenchmarkError(f"{page} lacks the two markers between which the figures go")
    page.write_text(f"{before}{BEGIN}\n\n{figures}\n\n{END}{after}")


if __name__ == "__main__":
    main()
