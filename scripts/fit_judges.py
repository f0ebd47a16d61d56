"""Measures `words` and `fast` by repository and, with --write, refits the weights that ship.

    scripts/fit_judges.py DATA [--write] [--cache FOLDER]

DATA holds martian/, aacr/dataset/ and reviewbench/. The encoder must be installed.
"""

import argparse
import json
from contextlib import closing
from pathlib import Path

from fitting import labels, matcher
from fitting.data import load, located_pairs

from rbtui.cli.common import print_table
from rbtui.flows.workspace import models_folder
from rbtui.judge.matchers.fast import PROBE, observe_texts, read_texts
from rbtui.judge.matchers.fitted import WEIGHTS_DIR
from rbtui.judge.matchers.matching import observe
from rbtui.judge.matchers.meaning import MeaningReader
from rbtui.judge.models.catalogue import ENCODER
from rbtui.judge.models.encoder import Encoder


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true", help="Replace the shipped weights.")
    parser.add_argument("--cache", type=Path, help="A folder that keeps the encoded texts.")
    arguments = parser.parse_args()

    data = load(arguments.data)
    units = data.units + matcher.whole_reviews(matcher.reference_units(data))
    pairs = [pair for unit in units for pair in unit.pairs]
    pairs += [*data.far, *data.nearby, *located_pairs(data.reviewbench)]
    examples = list(labels.examples(data))
    messages = [PROBE, *(one.message for one in examples)]
    messages += [message for pair in pairs for message in (pair.first, pair.second)]
    with closing(Encoder(models_folder() / f"{ENCODER}.gguf")) as encoder:
        wanted = dict.fromkeys(messages)
        texts = read_texts(MeaningReader(encoder, arguments.cache), wanted, keep=wanted)

    by_words = {p: observe(texts[p.first].reading, texts[p.second].reading) for p in pairs}
    by_meaning = {p: observe_texts(texts[p.first], texts[p.second]) for p in pairs}
    held_out = matcher.held_out_matchers(data, by_meaning)
    measures = {
        "words": matcher.Measures(data, by_words, held_out),
        "fast": matcher.Measures(data, by_meaning, held_out),
    }
    words, fast = (one.rows() for one in measures.values())
    print_table(["", *measures], [[name, words[name], fast[name]] for name in words], right={1, 2})
    print()

    gists = {message: text.meaning.gist for message, text in texts.items() if text.meaning}
    examples = [one for one in examples if one.message in gists]
    headers = ["Suggested category", "Findings", "Right", "Commonest label"]
    print_table(headers, labels.accuracy_rows(examples, gists), right={1, 2, 3})

    if arguments.write:
        fitted = {
            "agreement": {name: one.sentence() for name, one in measures.items()},
            "regressions": matcher.fit_regressions(data, by_meaning),
            "probe": [round(float(value), 4) for value in gists[PROBE]],
        }
        _write("matcher", fitted)
        _write("labels", labels.fit_classifier(examples, gists))


def _write(name: str, fitted: dict) -> None:
    entries = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in fitted.items())
    (WEIGHTS_DIR / f"{name}.json").write_text("{\n" + ",\n".join(entries) + "\n}\n")


if __name__ == "__main__":
    main()
