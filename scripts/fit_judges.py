"""Measures `words` and `fast` by repository and, with --write, refits the weights that ship.

    scripts/fit_judges.py DATA [--write] [--kept-out] [--approaches] [--cache FOLDER]

DATA holds martian/, aacr/dataset/, reviewbench/, realvuln/ and curl/. The encoder must be
installed.
"""

import argparse
import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from fitting import labels, matcher, topics
from fitting.data import Data, load, located_pairs
from fitting.folds import Folds
from fitting.same_place import MODEL_LINKED, OWN_TITLE, SCANNER_LINKED, Case, load_cases

from rbtui.cli.common import print_table
from rbtui.flows.workspace import models_folder
from rbtui.judge.matchers.fast import PROBE, read_texts
from rbtui.judge.matchers.fitted import WEIGHTS_DIR, fitted, trace_of
from rbtui.judge.matchers.meaning import MeaningReader
from rbtui.judge.matchers.topic import Topics
from rbtui.judge.models.catalogue import ENCODER
from rbtui.judge.models.encoder import Encoder

JUDGES = ("words", "fast")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true", help="Replace the shipped weights.")
    parser.add_argument(
        "--kept-out", action="store_true", help="Measure what is kept out of development, too."
    )
    parser.add_argument("--approaches", action="store_true", help="Leave out each part in turn.")
    parser.add_argument("--cache", type=Path, help="A folder that keeps the encoded texts.")
    arguments = parser.parse_args()

    data = load(arguments.data)
    cases = load_cases(arguments.data, data)
    fitting = [case.texts_alone() for case in cases if not case.kept_out]
    kept_out = [case for case in cases if case.kept_out and arguments.kept_out]
    units = data.units + matcher.whole_reviews(matcher.reference_units(data))
    pairs = [pair for unit in units for pair in unit.pairs]
    pairs += [*data.far, *data.nearby, *located_pairs(data.reviewbench)]
    categories, kinds = list(labels.examples(data)), topics.examples(fitting)

    messages = [PROBE, *(one.message for one in (*categories, *kinds))]
    messages += [message for pair in pairs for message in (pair.first, pair.second)]
    for case in (*fitting, *kept_out):
        messages += [one.message for one in (case.candidate, case.golden, *case.rivals)]
    with closing(Encoder(models_folder() / f"{ENCODER}.gguf")) as encoder:
        wanted, reader = dict.fromkeys(messages), MeaningReader(encoder, arguments.cache)
        texts = read_texts(reader, Topics(fitted("topics")), wanted, keep=wanted)
    gists = {message: text.meaning.gist for message, text in texts.items() if text.meaning}

    folds = Folds(data, pairs, fitting, kinds, texts)
    measures = {name: matcher.Measures(data, folds.seen[name], folds.matcher) for name in JUDGES}
    _print("Cross-validated", {name: one.rows() for name, one in measures.items()})
    _print("Cross-validated, at one place", {name: folds.rows(name, fitting) for name in JUDGES})
    plain = [case.texts_alone() for case in kept_out]
    if kept_out:
        columns = {name: folds.rows(name, plain) for name in JUDGES}
        columns |= {f"{name}, with rules and CWEs": folds.rows(name, kept_out) for name in JUDGES}
        _print("Kept out", columns)
    if arguments.approaches:
        _print("Kept out" if kept_out else "Cross-validated", folds.approaches(plain or fitting))

    categories = [one for one in categories if one.message in gists]
    headers = ["Suggested category", "Findings", "Right", "Commonest label"]
    print_table(headers, labels.accuracy_rows(categories, gists), right={1, 2, 3})

    if arguments.write:
        weights = {
            "agreement": {name: one.sentence() for name, one in measures.items()},
            "regressions": folds.matcher(None).regressions,
            "probe": [round(float(value), 4) for value in gists[PROBE]],
        }
        _write("matcher", weights)
        _write("topics", folds.topics(None))
        _write("labels", labels.fit_classifier(categories, gists))
        errors = {
            name: [one.overall.only_first + one.overall.only_second, one.overall.count]
            for name, one in measures.items()
        }
        _write("record", {"errors": errors, "fitted_on": _traces(data, fitting)})


def _traces(data: Data, cases: Sequence[Case]) -> list[str]:
    """What tells a report that its PRs were in the fit."""
    urls = [pr.url for bench in (data.martian, data.aacr) for pr in bench.prs.values()]
    public = SCANNER_LINKED, MODEL_LINKED, OWN_TITLE
    texts = [case.golden.message for case in cases if case.measure in public]
    return sorted({trace_of(text) for text in (*urls, *texts) if text})


def _print(title: str, columns: Mapping[str, Mapping[str, str]]) -> None:
    names = next(iter(columns.values()))
    rows = [[name, *(column[name] for column in columns.values())] for name in names]
    print_table([title, *columns], rows, right=set(range(1, len(columns) + 1)))
    print()


def _write(name: str, weights: dict) -> None:
    entries = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in weights.items())
    (WEIGHTS_DIR / f"{name}.json").write_text("{\n" + ",\n".join(entries) + "\n}\n")


if __name__ == "__main__":
    main()
