"""A review folder: PRs written out for a reviewer that is run by hand, and its saved reviews."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rbtui.core.errors import RbtuiError

DESCRIPTION, DIFF, FILES = "pr-description.md", "pr-diff.patch", "pr-files"
REVIEW, GUIDE = "review.md", "README.md"

# With the copies and backups that file managers and editors make of them.
_WRITTEN = re.compile(r"pr-(?:description|diff|files)(?: ?[-(] ?| )?(?:copy)? ?\(?\d*\)?(?:\..*)?")
_PROMPT = re.compile(r"prompt|instructions|(?:agents|claude|gemini)\.md$")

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

Save the review as `{REVIEW}`, next to `{DIFF}`. Give each finding a heading, with the file's
path and the line in the changed file:

```markdown
## A short title (`path/to/file.py:42`)

What is wrong, and what follows from it.
```

If there is nothing to report, write "No issues found." A pull request without a saved review
counts as not reviewed.

## Afterwards

```sh
rbtui import findings THIS_FOLDER --agent NAME@VERSION
```

JSON, SARIF and every other format that rbtui reads will do in place of Markdown.
"""


def description_text(title: str, body: str) -> str:
    return f"# {title or 'Untitled'}\n\n{body}".rstrip() + "\n"


def is_pr_folder(folder: Path) -> bool:
    return (folder / DIFF).is_file() or (folder / DESCRIPTION).is_file()


def is_prompt(path: Path) -> bool:
    """What people keep beside the PRs to instruct their reviewer."""
    return bool(_PROMPT.match(path.name.lower()))


def path_in_repository(written: str) -> str:
    """Of a path that leads through the folder of changed files. Empty for any other."""
    return f"/{written}".partition(f"/{FILES}/")[2]


class SavedReviews(NamedTuple):
    files: list[Path]
    prompts: list[Path]
    unreviewed: list[Path]  # PRs' folders
    has_prs: bool = True


def saved_reviews(source: Path, files: Sequence[Path]) -> SavedReviews:
    """`source`'s files without the PRs' own, which may be in any format that a review can be."""
    real = source.resolve()
    if any(_is_written(step) and is_pr_folder(step.parent) for step in (real, *real.parents)):
        raise RbtuiError(
            f"{source} is a part of the PR, and not a review of it.",
            f"Save the review as {REVIEW} next to {DIFF}, and import that.",
        )
    marked = {path.parent for path in files if path.name in (DIFF, DESCRIPTION)}
    if not marked:
        return SavedReviews(list(files), [], [], has_prs=False)
    reviewed: dict[Path, bool] = {}
    saved = SavedReviews([], [], [])
    for path in files:
        # The outermost, since a PR may itself change files of these names.
        folder = next((one for one in reversed(path.parents) if one in marked), None)
        if folder and _is_written(Path(path.relative_to(folder).parts[0])):
            reviewed.setdefault(folder, False)
        elif is_prompt(path):
            saved.prompts.append(path)
        else:
            saved.files.append(path)
            if folder:
                reviewed[folder] = True
    saved.unreviewed.extend(folder for folder, done in reviewed.items() if not done)
    return saved


def _is_written(path: Path) -> bool:
    return bool(_WRITTEN.fullmatch(path.name.lower()))
