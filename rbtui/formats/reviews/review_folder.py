"""A review folder: PRs written out for a reviewer that is run by hand, and its saved reviews."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.prs.languages import main_language

DESCRIPTION, DIFF, FILES = "pr-description.md", "pr-diff.patch", "pr-files"
REVIEW, GUIDE = "review.md", "README.md"

# With the copies and backups that file managers and editors make of them.
_WRITTEN = re.compile(r"pr-(?:description|diff|files)(?: ?[-(] ?| )?(?:copy)? ?\(?\d*\)?(?:\..*)?")
_PROMPT = re.compile(r"prompt|instructions|^(?:agents|claude|gemini)\.md$")
# Nearly any text reads as findings, so only its name can tell a review from notes or a plan.
_REVIEW = re.compile(r"(?<![a-z])(?:review|findings|answer|response)(?![a-z])")
_NUMBERED = re.compile(r"(?:pr|round)?[-_ #]?\d+")
_DIFF_OR_BACKUP = re.compile(r"(?:\.(?:diff|patch|rej|orig|bak|swp|tmp)|~)$")
_DATA = frozenset({".json", ".jsonl", ".sarif", ".csv", ".tsv", ".xlsx", ".xml"})

GUIDE_TEXT = f"""\
# Pull requests to review

Each pull request has a folder:

| Name | Holds |
|---|---|
| `{DESCRIPTION}` | Its title and description |
| `{DIFF}` | The change |
| `{FILES}/` | The changed files in full, as they are after the change |

## For the reviewer

Review each pull request by itself. Use only its folder: do not look the pull request up, and do
not read other reviews. Change none of these files.

Save the review as `{REVIEW}`, next to `{DIFF}`. Give each finding a heading, and under it the
file's path and the line in the changed file:

```markdown
## A short title

File: `path/to/file.py:42`

What is wrong, and what follows from it.
```

If there is nothing to report, write "No issues found." A pull request without a saved review
counts as not reviewed.

## Afterwards

```sh
rbtui import findings THIS_FOLDER --agent NAME@VERSION
```

JSON, SARIF and every other format that rbtui reads will do in place of Markdown, as in
`review.json`. Other files in a folder, such as notes or a patch, are not read.
"""


def description_text(title: str, body: str) -> str:
    return f"# {title or 'Untitled'}\n\n{body}".rstrip() + "\n"


def is_pr_folder(folder: Path) -> bool:
    return (folder / DIFF).is_file() or (folder / DESCRIPTION).is_file()


def is_prompt(path: Path) -> bool:
    """What people keep beside the PRs to instruct their reviewer."""
    return bool(_PROMPT.search(path.name.lower()))


def path_in_repository(written: str) -> str:
    """Of a path that leads through the folder of changed files. Empty for any other."""
    return f"/{written}".partition(f"/{FILES}/")[2]


class SavedReviews(NamedTuple):
    files: list[Path]
    others: list[Path]  # what people or their tools left there
    unreviewed: list[Path]  # PRs' folders
    has_prs: bool = True  # or else it is no review folder, and no part of one


def saved_reviews(source: Path, files: Sequence[Path], join: bool = False) -> SavedReviews:
    """`source`'s files that are reviews. One that was named by itself is, whatever its name.

    With `join`, data such as a scanner's report counts even beside a review.
    """
    real = source.resolve()
    if any(_is_written(step) and is_pr_folder(step.parent) for step in (real, *real.parents)):
        raise RbtuiError(
            f"{source} is a part of the PR, and not a review of it.",
            f"Save the review as {REVIEW} next to {DIFF}, and import that.",
        )
    marked = {path.parent for path in files if path.name in (DIFF, DESCRIPTION)}
    if not marked:
        return SavedReviews(list(files), [], [], has_prs=any(map(is_pr_folder, real.parents)))
    by_folder: dict[Path | None, list[Path]] = defaultdict(list)
    for path in files:
        # The outermost, since a PR may itself change files of these names.
        folder = next((one for one in reversed(path.parents) if one in marked), None)
        own = by_folder[folder]
        is_the_prs = folder and _is_written(Path(path.relative_to(folder).parts[0]))
        if not is_the_prs and path != source / GUIDE:
            own.append(path)
    saved, keys = SavedReviews([], [], []), {folder.name for folder in marked}
    for folder, own in by_folder.items():
        named = [path for path in own if _is_named_as_review(path, keys)]
        takes_data = join or not (folder and named)
        taken = {*named, *filter(_is_data, own if takes_data else ())}
        for path in own:
            (saved.files if path in taken else saved.others).append(path)
        if folder and not taken:
            saved.unreviewed.append(folder)
    return saved


def _is_named_as_review(path: Path, keys: Collection[str]) -> bool:
    name = path.name.lower()
    if is_prompt(path) or _DIFF_OR_BACKUP.search(name) or main_language([name]):
        return False
    return bool(_REVIEW.search(name) or _NUMBERED.fullmatch(path.stem.lower())) or path.stem in keys


def _is_data(path: Path) -> bool:
    return path.suffix.lower() in _DATA and not is_prompt(path)


def _is_written(path: Path) -> bool:
    return bool(_WRITTEN.fullmatch(path.name.lower()))
