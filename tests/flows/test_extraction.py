"""Prose that no rule reads, split by a model."""

import pytest

from rbtui.core.records import RunKey
from rbtui.flows.imports import extraction
from rbtui.judge.chat.splitter import _CHECK
from tests.support.git import Repo
from tests.support.models import tiny_chat_path
from tests.support.reports import write

PROSE = """I looked at cart.py today. The loop in cart.py on line 2 skips an
item, e.g. the first. Start at zero:

```
range(0, n). Next
```

Then pay.py leaks the card. That is all. Honestly.
"""
KINDS = {"The loop": "problem", "Start at": "detail", "Then pay": "problem", "Honestly": "detail"}


class KnowingModel:
    """No model that is small enough for a test passes the check."""

    name, closed = "knowing", False

    def weigh(self, question, options):
        sentence = question.reply[-1].rpartition("Sentence: ")[2].removesuffix("\nKind:")
        kind = dict(_CHECK).get(sentence) or KINDS.get(sentence[:8], "remark")
        return [option.strip() == kind for option in options]

    def close(self):
        self.closed = True


@pytest.fixture
def take(tmp_path, workspace, rbtui):
    repo = Repo(tmp_path / "app")
    base = repo.commit({"shop/cart.py": "a\n", "shop/pay.py": "a\n"})
    workspace.store.prs.save(repo.as_pr(workspace, base, repo.commit({"shop/cart.py": "a\nb\n"})))

    def run(text, *options, code=0):
        path = write(tmp_path / "review.txt", text)
        done = rbtui("import", "findings", path, "--agent", "bot", *options, code=code)
        return " ".join(done.output.split())

    return run


def test_findings_are_the_reviewers_own_words_at_places_in_the_diff(take, workspace, monkeypatch):
    model = KnowingModel()
    monkeypatch.setattr(extraction, "open_chat", lambda _: model)
    assert "sentences that raise no problem 3" in take(PROSE, "--extract")
    [review] = workspace.store.reviews.of_run(RunKey("bot"))
    assert [(finding.place, finding.message) for finding in review.findings] == [
        (
            "shop/cart.py:2",
            "The loop in cart.py on line 2 skips an item, e.g. the first. Start at zero:\n\n"
            "```\nrange(0, n). Next\n```",
        ),
        ("", "Then pay.py leaks the card."),
    ]
    assert {finding.source["extracted_by"] for finding in review.findings} == {"knowing"}
    assert (review.details["format"], model.closed) == ("extracted prose", True)


def test_a_model_that_finds_nothing_makes_no_clean_review(take, monkeypatch):
    monkeypatch.setattr(extraction, "open_chat", lambda _: KnowingModel())
    assert "does not show that it is clean" in take("Hello there.", "--extract", code=1)


def test_a_model_is_used_only_when_asked_for_and_able(take, rbtui, workspace):
    assert "none is chosen" in take(PROSE, "--extract", code=1)
    rbtui("models", "use", tiny_chat_path())
    assert "--extract has a model split it" in take(PROSE, code=1)
    assert "cannot split a review" in take(PROSE, "--extract", code=1)
    assert not workspace.store.reviews.runs()
