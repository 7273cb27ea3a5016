"""The next probable prime after each number: the smallest useful `partitioned` model."""

from __future__ import annotations

import random
import re
from typing import Annotated

from pydantic import AfterValidator, Field, StrictInt

import overnight
from overnight.models.faults import Faults

MAX_DIGITS = 2_000
MAX_NUMBERS = 100_000
# A part is about this much work, where a number costs the square of its digits: 1,000 numbers
# of ten digits share a part, and one of 320 digits has its own.
WORK_PER_PART = 100_000
NUMBERS_PER_PART = 1_000
_TOO_LARGE = 10**MAX_DIGITS
_NUMBER = re.compile(rb"\W{0,4}\d+([.,]\d+)?\W?")


def _within_limit(number: int) -> int:
    if abs(number) >= _TOO_LARGE:
        raise ValueError(f"longer than the limit of {MAX_DIGITS:,} digits")
    return number


Numbers = Annotated[
    list[Annotated[StrictInt, AfterValidator(_within_limit)]], Field(max_length=MAX_NUMBERS)
]


def split(numbers: Numbers) -> list[list[int]]:
    parts: list[list[int]] = []
    work = 0
    for number in numbers:
        if not parts or work >= WORK_PER_PART or len(parts[-1]) == NUMBERS_PER_PART:
            parts.append([])
            work = 0
        parts[-1].append(number)
        work += len(str(number)) ** 2
    return parts


@overnight.model(name="primes-part", version="1")
def next_primes(numbers: Numbers, run: overnight.Run) -> list[int]:
    # GMP's test: trial division, Baillie-PSW, then Miller-Rabin.
    from gmpy2 import is_prime  # type: ignore[import-untyped, unused-ignore]

    found: list[int] = run.resume_from or []
    for number in numbers[len(found) :]:
        candidate = max(number + 1, 2)
        while not is_prime(candidate):
            if run.should_stop():
                # Returning fewer primes than numbers would pass for a result.
                run.report(found)
                raise overnight.OvernightError(
                    f"stopped after {len(found)} of {len(numbers)} numbers"
                )
            candidate += 1
        found.append(candidate)
        if run.report_due():
            run.report(found)
    return found


def merge(numbers: Numbers, solutions: list[list[int]]) -> list[int]:
    return [prime for part in solutions for prime in part]


def read_text(source: overnight.Source) -> list[int]:
    """One number a line. Commas are refused, because `7,829` could be one number or two."""
    numbers, faults = list[int](), Faults()
    for at, line in enumerate(map(str.strip, source.lines()), 1):
        if len(numbers) > MAX_NUMBERS:
            raise overnight.BadInput(f"has more than the limit of {MAX_NUMBERS:,} numbers")
        if re.fullmatch(rf"[-+]?[0-9]{{1,{MAX_DIGITS}}}", line):
            numbers.append(int(line))
        elif line and not line.startswith("#"):
            cause = f"{line!r:.40} is not one whole number of at most {MAX_DIGITS:,} plain digits"
            faults.add(f"line {at}", cause)
    faults.refuse()
    return numbers


def recognize(source: overnight.Source) -> float:
    """The share of a text's first lines that are a number. Any other line is a fault to name."""
    lines = [line.strip() for line in source.data[:100_000].splitlines()[:100]]
    numbers = [bool(_NUMBER.fullmatch(line)) for line in lines if line and b"#" not in line[:4]]
    share = sum(numbers) / max(len(numbers), 1)
    return share if source.format == "txt" and share >= 0.5 else 0


def write_text(numbers: list[int], found: list[int]) -> str:
    return "".join(f"{prime}\n" for prime in found)


def generate(size: int, seed: int) -> list[int]:
    if not 0 <= size <= MAX_NUMBERS:
        raise overnight.BadInput(f"the size must be from 0 to {MAX_NUMBERS:,} numbers")
    rng = random.Random(seed)
    return [rng.randrange(10**99, 10**100) for _ in range(size)]


primes = overnight.partitioned(
    "primes",
    version="1",
    split=split,
    solve=next_primes,
    merge=merge,
    recognize=recognize,
    readers={"txt": read_text},
    writers={"txt": write_text},
    generate=generate,
)
