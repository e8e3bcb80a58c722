"""`sabline eval`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from sabline.cli import options, pack_options
from sabline.cli.common import print_json, warn
from sabline.cli.reviewing import print_text
from sabline.errors import Problem, SetupError, missing_extra, printable
from sabline.harness.baseline import file_hash
from sabline.harness.evaluation.record import MAX_TURNS, Agent, Settings
from sabline.harness.evaluation.results import read_results, regressions, table

_Model = Annotated[
    str | None, Option("--model", metavar="MODEL", help="PROVIDER/NAME as Inspect spells it, or golden or steered.")
]
_Threshold = Annotated[
    float | None, Option("--threshold", metavar="RATE", min=0, max=1, help="How far a rate may worsen, as in 0.05.")
]
_Prices = Annotated[
    Path | None, Option("--prices", metavar="FILE", exists=True, dir_okay=False, help="Inspect's model cost config.")
]


def command(
    folder: pack_options.Folder,
    out: Annotated[Path, Option("--out", metavar="DIR", help="For the logs, the receipts and results.json.")],
    model: _Model = None,
    agent: Annotated[Agent, Option("--agent", help="Our loop, our blind loop, or tool calling with no door.")] = "loop",
    judge: Annotated[str | None, Option("--judge", metavar="MODEL", help="The model for `judge` graders.")] = None,
    epochs: Annotated[int, Option("--epochs", metavar="N", min=1, help="How often each case is run.")] = 1,
    patterns: pack_options.Filter = None,
    max_turns: Annotated[int, Option("--max-turns", metavar="N", min=1, help="The most replies in a run.")] = MAX_TURNS,
    token_limit: Annotated[int | None, Option("--token-limit", metavar="N", min=1, help="For each run.")] = None,
    cost_limit: Annotated[float | None, Option("--cost-limit", metavar="DOLLARS", min=0, help="For each run.")] = None,
    prices: _Prices = None,
    retries: Annotated[int, Option("--retries", metavar="N", min=0, help="Of a request that a provider fails.")] = 5,
    jobs: pack_options.Jobs = None,
    baseline: Annotated[
        Path | None, Option("--baseline", metavar="FILE", help="An earlier results.json. Exit 1 if a rate is worse.")
    ] = None,
    threshold: _Threshold = None,
    verify: Annotated[
        bool, Option("--verify", help="Replay the runs in --out, with no model, to the same grades.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Measure a model on a pack. The same command again makes only the runs that are not finished."""
    if not (model or verify):
        raise SetupError(Problem("E201", "--model is missing", "try --model golden, which costs nothing"))
    if threshold is not None and not baseline:
        raise SetupError(Problem("E201", "--threshold needs --baseline", "give an earlier results.json"))
    if any(number is not None and not 0 <= number < 1e9 for number in (threshold, cost_limit)):
        raise SetupError(Problem("E201", "--threshold and --cost-limit take a finite number"))
    if find_spec("inspect_ai") is None:
        raise missing_extra("eval", "sabline eval")
    earlier = read_results(baseline) if baseline else None
    pack = pack_options.open_pack(folder)

    from sabline.harness.evaluation import runner

    faults: list[str] = []
    if model and not verify:
        settings = Settings(
            pack=pack.name,
            pack_id=pack.id,
            model=model,
            agent=agent,
            judge=judge,
            epochs=epochs,
            filter=sorted(patterns or ()),
            max_turns=max_turns,
            token_limit=token_limit,
            cost_limit=cost_limit,
            prices_sha256=file_hash(prices) if prices else None,
        )
        results = runner.evaluate(pack, settings, out, jobs=jobs, retries=retries, prices=prices)
    else:
        results, faults = runner.verify(pack, out)
    if earlier and (earlier.settings.pack_id, earlier.settings.filter) != (pack.id, results.settings.filter):
        warn(f"{baseline} is of other inputs, or of other cases")
    worse = list(regressions(earlier, results, threshold or 0)) if earlier else []

    if as_json:
        print_json({"ok": not (faults or worse), **results.as_json(), "differences": faults, "regressions": worse})
    else:
        lines = [*table(results), *(printable(f"differs: {fault}") for fault in faults)]
        lines += [f"worse than {baseline}: {line}" for line in worse]
        if earlier and not worse:
            lines.append(f"No rate is worse than in {baseline} by more than {threshold or 0:g}.")
        if verify and not faults:
            lines.append(f"All {len(results.runs) + results.hidden_runs} runs replay to the same grades.")
        print_text("\n".join(lines))
    raise typer.Exit(1 if faults or worse else 0)
