"""`math`."""

from __future__ import annotations

import math

from sabline.runtime.limits import reserve_bits
from sabline.runtime.table import module


def _factorial_size(n: int) -> None:
    reserve_bits(n * n.bit_length())


def _choices_size(n: int, k: int | None = None) -> None:
    reserve_bits((n if k is None else min(k, n)) * n.bit_length())


MODULE = module(
    math,
    pure=[
        "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "copysign", "cos", "cosh",
        "degrees", "erf", "erfc", "exp", "exp2", "expm1", "fabs", "floor", "fmod", "frexp", "gamma", "gcd", "hypot",
        "isclose", "isfinite", "isinf", "isnan", "isqrt", "lcm", "ldexp", "lgamma", "log", "log10", "log1p", "log2",
        "modf", "nextafter", "pow", "radians", "remainder", "sin", "sinh", "sqrt", "tan", "tanh", "trunc", "ulp",
    ],
    sized={"factorial": _factorial_size, "comb": _choices_size, "perm": _choices_size},
    draining=["dist", "fsum", "prod"],
    constants=["e", "inf", "nan", "pi", "tau"],
)  # fmt: skip
