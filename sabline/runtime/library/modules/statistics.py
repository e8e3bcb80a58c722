"""`statistics`."""

from __future__ import annotations

import statistics
from typing import Any

from sabline.runtime.library.adapters import add_plain, plainly
from sabline.runtime.library.namedtuples import adopt_namedtuple
from sabline.runtime.limits import reserve_items
from sabline.runtime.table import by_default_rule, methods, module


def _cuts_size(*_: Any, n: int = 4, **__: Any) -> None:
    reserve_items(n)


NORMAL_DIST = methods(
    statistics.NormalDist,
    pure=["cdf", "inv_cdf", "overlap", "pdf", "zscore"],
    sized={"quantiles": lambda distribution, n=4: reserve_items(n)},
    fields=["mean", "median", "mode", "stdev", "variance"],
)
NORMAL_DIST.invoke, NORMAL_DIST.pure = by_default_rule(plainly(statistics.NormalDist)), True
add_plain(NORMAL_DIST, statistics.NormalDist, ["from_samples"], drain=True)

adopt_namedtuple(statistics.LinearRegression)

MODULE = module(statistics, draining=["mode", "multimode"], classes=[NORMAL_DIST], exceptions=["StatisticsError"])

add_plain(
    MODULE,
    statistics,
    [
        "correlation", "covariance", "fmean", "geometric_mean", "harmonic_mean", "linear_regression", "mean", "median",
        "median_grouped", "median_high", "median_low", "pstdev", "pvariance", "stdev", "variance",
    ],
    drain=True,
)  # fmt: skip
add_plain(MODULE, statistics, ["quantiles"], _cuts_size, drain=True)
