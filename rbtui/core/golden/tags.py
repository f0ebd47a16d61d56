"""People's own words for kinds of golden finding.

Tagging is a verdict. The tags that stand are put in the finding's `source`, so that they are
exported and imported with it.
"""

from dataclasses import replace

from rbtui.core.errors import RbtuiError
from rbtui.core.records import Finding
from rbtui.core.triage.current_verdicts import CurrentVerdicts

TAGS = "tags"
UNTAGGED = "untagged"  # the slice of those without any
_LONGEST = 40


def _spelled(tag: str) -> str:
    return " ".join(tag.lower().split())


def _is_tag(tag: str) -> bool:
    return len(tag) <= _LONGEST and tag.isprintable() and any(map(str.isalnum, tag))


def parse_tags(*typed: str) -> tuple[str, ...]:
    """Commas separate them. Letter case does not matter."""
    tags = dict.fromkeys(filter(None, (_spelled(tag) for text in typed for tag in text.split(","))))
    for tag in tags:
        if not _is_tag(tag):
            raise RbtuiError(
                f"{tag!r} cannot be a tag.", f"Use a word or two, of up to {_LONGEST} characters."
            )
    return tuple(tags)


def tags_of(finding: Finding) -> tuple[str, ...]:
    """An imported source can hold anything, so only what could be a tag counts."""
    listed = finding.source.get(TAGS)
    if not isinstance(listed, list):
        return ()
    tags = {_spelled(part) for tag in listed if isinstance(tag, str) for part in tag.split(",")}
    return tuple(sorted(filter(_is_tag, tags - {UNTAGGED})))


def with_standing_tags(finding: Finding, verdicts: CurrentVerdicts) -> Finding:
    about = verdicts.about(finding.id).items()
    said = {tag: current.value for (kind, tag), current in about if kind == "tag"}
    if not said:
        return finding
    tags = sorted(tag for tag in {*tags_of(finding), *said} if said.get(tag, True))
    source = {name: value for name, value in finding.source.items() if name != TAGS}
    return replace(finding, source=source | ({TAGS: tags} if tags else {}))
