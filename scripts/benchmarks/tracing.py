"""Measure how well the culprit of a fix is ranked, and fit the ranking's weights.

    python scripts/benchmarks/tracing.py DATA CLONE [--also CLONE...] [--encoder GGUF]

DATA holds advisories.csv (id, title, fix, description) and introduced.csv (id, introduced), for
CLONE. Each clone also gives its own cases: the fixes whose message blames a commit, with that name
hidden. It prints the tables of docs/measured/tracing.md, and the weights of
core/mining/culprits/likelihood.py.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tracing_cases import ADVISORIES, FOLLOW_UPS, Measured, first_uses, gather

from rbtui.core.mining.culprits import likelihood
from rbtui.core.mining.culprits.likelihood import Signals

RIDGE, PULL = 0.5, 1.0  # towards zero, and of the advisories' weights towards the others
NONE_SCALE = 5  # so that the score of "none of these" is hardly held back
PRIORS = ("size", "decades", "age", "is_fix")
APPROACHES = {
    "Each line, followed past changes that keep its meaning": ("changed", "undone", "last"),
    "The history of the function around it": ("around", "removed", "rewrote"),
    "The first use of the fix's identifiers in the mended files": ("names",),
    "The report's words, in all messages and in added code": ("message", "vocabulary"),
}


class Table(NamedTuple):
    """By case and candidate. The first candidate is "none of these"."""

    signals: np.ndarray
    present: np.ndarray
    right: np.ndarray
    hits: np.ndarray  # it has the mended code, and is not doubtful

    def rows(self, which: np.ndarray) -> "Table":
        return Table(*(part[which] for part in self))

    def only(self, names: Collection[str]) -> "Table":
        kept = [name in names for name in Signals._fields]
        extra = self.signals.shape[2] - len(kept)
        return self._replace(signals=self.signals * np.array(kept + [True] * extra))


def table_of(cases: Sequence[Measured], width: int) -> Table:
    shape = len(cases), width + 1
    table = Table(np.zeros((*shape, len(Signals._fields) + 1)), *np.zeros((3, *shape), bool))
    table.signals[:, 0, -1], table.present[:, 0] = NONE_SCALE, True
    for row, one in enumerate(cases):
        for column, (sha, signals) in enumerate(one.signals.items(), 1):
            table.signals[row, column, :-1], table.present[row, column] = signals, True
            table.right[row, column] = sha in one.case.culprits
            table.hits[row, column] = sha in one.with_hits and not likelihood.is_doubtful(signals)
    table.right[:, 0] = ~table.right.any(1)
    return table


def joined(tables: Sequence[Table]) -> Table:
    return Table(*map(np.concatenate, zip(*tables, strict=True)))


def chances(table: Table, weights: np.ndarray) -> np.ndarray:
    odds: np.ndarray = np.exp(table.signals @ weights) * table.present
    return odds / odds.sum(1, keepdims=True)  # type: ignore[no-any-return]


def fit(table: Table, towards: np.ndarray | None = None) -> np.ndarray:
    """Newton's method, on the likelihood of the right candidates with a Gaussian prior."""
    size, strength = table.signals.shape[2], RIDGE if towards is None else PULL
    centre = np.zeros(size) if towards is None else towards
    weights = centre.copy()
    for _ in range(50):
        given = chances(table, weights)
        wanted = given * table.right / (given * table.right).sum(1, keepdims=True)
        slope = np.einsum("nk,nkd->d", given - wanted, table.signals) + strength * (
            weights - centre
        )
        mean = np.einsum("nk,nkd->nd", given, table.signals)
        spread = ((table.signals - mean[:, None]) * np.sqrt(given)[..., None]).reshape(-1, size)
        step = np.linalg.solve(spread.T @ spread + strength * np.eye(size), slope)
        weights -= step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-3:
            break
    return weights


def left_out(table: Table, towards: np.ndarray | None) -> np.ndarray:
    """Each case's chances, by weights fitted without it."""
    cases = np.arange(len(table.right))
    return np.concatenate(
        [chances(table.rows(cases == n), fit(table.rows(cases != n), towards)) for n in cases]
    )


def ranked(table: Table, given: np.ndarray, part: np.ndarray) -> np.ndarray:
    return np.take_along_axis(part[:, 1:], np.argsort(-given[:, 1:], 1, kind="stable"), 1)


def first_chance(given: np.ndarray) -> np.ndarray:
    return np.array([likelihood.damped(chance) for chance in given[:, 1:].max(1)])


def share(right: np.ndarray) -> str:
    return f"{right.sum()} of {len(right)} ({right.mean():.0%})" if len(right) else "none"


def cells(table: Table, given: np.ndarray, strong: float = likelihood.STRONG) -> str:
    right = ranked(table, given, table.right)
    taken = ranked(table, given, table.hits)[:, 0] & (first_chance(given) >= strong)
    return f"{right[:, 0].mean():.0%} | {right[:, :3].any(1).mean():.0%} | {share(right[taken, 0])}"


def blame_cells(cases: Sequence[Measured]) -> str:
    return " | ".join(
        f"{np.mean([bool({*one.blamed[:most]} & {*one.case.culprits}) for one in cases]):.0%}"
        for most in (1, 3)
    )


def with_encoder(table: Table, cases: Sequence[Measured], path: Path) -> Table:
    """With one more signal: how alike the encoder finds the report and each subject."""
    from rbtui.judge.models.encoder import WINDOW, Encoder

    column = np.zeros(table.present.shape)
    with closing(Encoder(path)) as encoder:
        for row, one in enumerate(cases):
            report = f"{one.case.fixes[0].subject}. {one.case.report}"
            texts = [f"query: {report}", *(f"passage: {text}" for text in one.subjects.values())]
            windows = (encoder.tokenize(text)[: WINDOW - 2] for text in texts)
            vectors = np.array([own.mean(0) for own in encoder.encode(windows)])
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            alike = vectors[1:] @ vectors[0]
            column[row, 1 : len(texts)] = (alike - alike.mean()) * 10
    return table._replace(signals=np.dstack([table.signals, column]))


def with_first_uses(table: Table, cases: Sequence[Measured], uses: list[Counter[str]]) -> Table:
    column = np.zeros(table.present.shape)
    for row, (one, scores) in enumerate(zip(cases, uses, strict=True)):
        shares = [scores[sha] / (scores.total() + 0.2) for sha in one.signals]
        column[row, 1 : len(shares) + 1] = np.sqrt(shares)
    return table._replace(signals=np.dstack([table.signals, column]))


def report(sets: dict[str, list[Measured]], uses: list[Counter[str]], encoder: Path | None) -> None:
    width = max(len(one.signals) for cases in sets.values() for one in cases)
    tables = {name: table_of(cases, width) for name, cases in sets.items() if cases}
    own, follow_ups = tables.pop(ADVISORIES), tables.pop(FOLLOW_UPS, None)
    others = joined(list(tables.values()))
    ordinary = fit(others)
    given = left_out(own, ordinary)

    def line(name: str, table: Table, names: Collection[str]) -> None:
        start = fit(others.only(names))
        start = np.pad(start, (0, table.signals.shape[2] - len(start)))
        print(f"| {name} | {cells(table, left_out(table.only(names), start))} |")

    print("| Approach | First | Among three | Right, of those taken as traced |")
    print(f"| Plain blame | {blame_cells(sets[ADVISORIES])} | |")
    encoded = encoder and with_encoder(own, sets[ADVISORIES], encoder)
    for name, names in APPROACHES.items():
        line(name, own, names)
    if uses:
        searched = [
            one._replace(blamed=[sha for sha, _ in scores.most_common()])
            for one, scores in zip(sets[ADVISORIES], uses, strict=True)
        ]
        print(f"| The first use of the identifiers in all history | {blame_cells(searched)} | |")
    if encoded:
        line("The encoder", encoded, ())
        in_files = encoded.signals[:, :, Signals._fields.index("size")] > 0
        alone = np.where(in_files, encoded.signals[:, :, -1], -100)
        print(f"| The encoder, among the mended files' commits | {cells(own, alone, np.inf)} |")
    line("All, without a commit's size, age and kind", own, set(Signals._fields) - set(PRIORS))
    for name, names in APPROACHES.items():
        line(f"All but: {name}", own, set(Signals._fields) - set(names))
    line("All", own, Signals._fields)
    if uses:
        widened = with_first_uses(own, sets[ADVISORIES], uses)
        line("All, and all history", widened, Signals._fields)
    if encoded:
        line("All, and the encoder", encoded, Signals._fields)
    print(f"The culprit is a candidate in {share(~own.right[:, 0])}.\n")

    print("| Fixes | Cases | Blame: first | three | First | Among three | Traced |")
    unseen = {}
    for name, table in tables.items():
        rest = [other for other in tables.values() if other is not table]
        unseen[name] = chances(table, fit(joined(rest))) if rest else left_out(table, None)
        figures = f"{blame_cells(sets[name])} | {cells(table, unseen[name])}"
        print(f"| {name} | {len(sets[name])} | {figures} |")
    if follow_ups:
        print(f"| {FOLLOW_UPS} | {len(follow_ups.right)} | | | ", end="")
        print(cells(follow_ups, chances(follow_ups, ordinary)), "|")

    print("\n| The first's probability | Advisories | Other fixes |")
    both = (own, given), (others, np.concatenate(list(unseen.values())))
    for low, high in pairwise((0, 0.3, 0.5, 0.7, 1)):
        shares = (
            share(ranked(table, odds, table.right)[(low < top) & (top <= high), 0])
            for table, odds in both
            for top in [first_chance(odds)]
        )
        print(f"| {low} to {high} | {' | '.join(shares)} |")
    for strong in (0.45, 0.5, 0.55, 0.6, 0.7):
        print(strong, *(cells(*pair, strong).rpartition("|")[2] for pair in both))

    for name, weights in (("REPORTED", fit(own, ordinary)), ("UNREPORTED", ordinary)):
        signals = Signals(*np.round(weights[:-1], 2).tolist())
        print(f"{name} = Weights({signals}, {weights[-1] * NONE_SCALE:.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--also", type=Path, nargs="+", default=[], help="more clones")
    parser.add_argument("--cache", type=Path, help="keeps each clone's signals between runs")
    parser.add_argument("--encoder", type=Path, help="an E5 model, to try as one more signal")
    parser.add_argument("--all-history", action="store_true", help="try a search of every diff")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cache = options.cache or Path(scratch)
        cache.mkdir(parents=True, exist_ok=True)
        clones = dict.fromkeys([ADVISORIES, FOLLOW_UPS], options.clone)
        clones |= {clone.resolve().name: clone for clone in (options.clone, *options.also)}
        sets = {name: gather(name, clone, options.data, cache) for name, clone in clones.items()}
        uses = first_uses(options.clone, sets[ADVISORIES], cache) if options.all_history else []
    report(sets, uses, options.encoder)


if __name__ == "__main__":
    main()
