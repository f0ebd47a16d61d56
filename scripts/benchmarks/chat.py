"""Time chat matching against one JSON chat completion for each pair, on the same model.

    python scripts/benchmarks/chat.py DATA [--model NAME] [--pairs N] [--threads N]

DATA holds a `martian` folder. Prints the speed table of docs/measured/chat.md.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from rbtui.core.progress import finish
from rbtui.core.records import Finding, digest
from rbtui.flows.imports.bench import import_bench
from rbtui.flows.judges.chat import ChatSettings
from rbtui.flows.judges.full import open_scorer
from rbtui.flows.judges.models import get_model
from rbtui.flows.judges.registry import open_judge
from rbtui.flows.workspace import Workspace
from rbtui.judge.chat import prompts
from rbtui.judge.models.runtime import default_threads, quiet_llama

Pair = tuple[Finding, Finding]
# The shape of ReviewBench's own reply: the reasoning, then the verdict.
REASONED = {"reasoning": {"type": "string"}, "same_issue": {"type": "boolean"}}
BARE = {"same_issue": {"type": "boolean"}}
MAX_TOKENS = 256


def unsure_pairs(workspace: Workspace, count: int) -> list[Pair]:
    """What `full` would ask, PR by PR in a fixed random order."""
    store, fast, pairs = workspace.store, open_judge(workspace, "fast"), []
    for pr in sorted(store.prs.all(), key=lambda pr: digest(pr.key)):
        findings = {f.message: f for review in store.reviews.of_pr(pr.key) for f in review.findings}
        asked = [(f, g) for f in findings.values() for g in store.golden.imported(pr.key)]
        answers = fast.compare(pr, asked)
        pairs += [pair for pair, answer in zip(asked, answers, strict=True) if answer.unsure]
        if len(pairs) >= count:
            break
    fast.close()
    return pairs[:count]


def json_completions(llama, pairs: list[Pair], properties: dict, reuse: bool = True) -> None:
    """Unless it is reset, `Llama` keeps the prefix that a prompt shares with the last one."""
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    form = f"Answer as JSON with the keys {json.dumps(list(properties))}."
    for pair in pairs:
        if not reuse:
            llama.reset()
        question = prompts.pair_question(*pair)
        llama.create_chat_completion(
            [
                {
                    "role": "system",
                    "content": question.instructions.replace("Answer Yes or No.", form),
                },
                {"role": "user", "content": "".join(question.parts)},
            ],
            response_format={"type": "json_object", "schema": schema},
            temperature=0,
            max_tokens=MAX_TOKENS,
        )


def timed(work, pairs: list[Pair]) -> tuple[float, float]:
    """Wall and CPU seconds for each pair, after one pair that loads and warms the model."""
    work([(Finding("Warm up"), Finding("Warm up"))])
    wall, cpu = time.perf_counter(), time.process_time()
    work(pairs)
    return (time.perf_counter() - wall) / len(pairs), (time.process_time() - cpu) / len(pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="smollm2-135m-instruct")
    parser.add_argument("--pairs", type=int, default=16)
    parser.add_argument("--threads", type=int, default=default_threads())
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Workspace(folder) as workspace:
        finish(get_model(workspace))
        path = finish(get_model(workspace, options.model))
        finish(import_bench(workspace, options.data / "martian"))
        pairs = unsure_pairs(workspace, options.pairs)
        scorer = open_scorer(workspace, ChatSettings(options.model, options.threads))
        llama = quiet_llama().Llama(
            str(path),
            n_ctx=4096,
            n_threads=options.threads,
            n_threads_batch=options.threads,
            verbose=False,
        )

        def margins(asked: list[Pair]) -> None:
            assert all(isinstance(margin, float) for margin in scorer.pair_margins(asked))

        times = {
            "rbtui: one margin, prefix reused": timed(margins, pairs),
            "JSON with reasoning": timed(
                lambda asked: json_completions(llama, asked, REASONED, reuse=False), pairs
            ),
            "JSON with reasoning, prefix reused": timed(
                lambda asked: json_completions(llama, asked, REASONED), pairs
            ),
            "JSON verdict only, prefix reused": timed(
                lambda asked: json_completions(llama, asked, BARE), pairs
            ),
        }
        scorer.model.close()
    print(f"{options.model}, {len(pairs)} unsure pairs, {options.threads} thread(s)\n")
    print("| Method | Seconds a pair | Times rbtui's | CPU seconds a pair | Times rbtui's |")
    print("|---|--:|--:|--:|--:|")
    our_wall, our_cpu = next(iter(times.values()))
    for name, (wall, cpu) in times.items():
        print(f"| {name} | {wall:.2f} | {wall / our_wall:.1f} | {cpu:.2f} | {cpu / our_cpu:.1f} |")


if __name__ == "__main__":
    main()
