"""What became of every record that an import read."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from rbtui.formats.common.items import SUPPRESSED, Reading

EXAMPLES = 3
_MOST_NOTES = 20


@dataclass(slots=True)
class Receipt:
    """`read` is the sum of kept, outside and skipped. Unlocated findings are among the kept."""

    kept: int = 0
    outside: int = 0
    unlocated: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    troubles: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    notes: list[str] = field(default_factory=list)
    # For each format that was read, the columns or keys that each field came from.
    formats: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    ran_here: bool = False  # rbtui ran a scanner on the code, so its report is of the right PR

    @classmethod
    def of(cls, reading: Reading) -> "Receipt":
        """What is known of a file before its findings are placed."""
        fields = {field_: [name] for field_, name in reading.fields.items()}
        formats = {reading.format: fields} if reading.format else {}
        return cls(skipped=Counter(reading.skipped), notes=list(reading.notes), formats=formats)

    @property
    def read(self) -> int:
        return self.kept + self.outside + self.skipped.total()

    @property
    def suppressed(self) -> int:
        return self.skipped[SUPPRESSED]

    def add(self, other: "Receipt") -> None:
        self.kept += other.kept
        self.outside += other.outside
        self.unlocated += other.unlocated
        self.skipped.update(other.skipped)
        self.notes += other.notes
        self.ran_here |= other.ran_here
        for trouble, examples in other.troubles.items():
            self.troubles[trouble].update(examples)
        for format_, fields in other.formats.items():
            own = self.formats.setdefault(format_, {})
            for field_, names in fields.items():
                own[field_] = list(dict.fromkeys([*own.get(field_, ()), *names]))

    def _how_read(self) -> list[str]:
        lines = []
        for format_, fields in self.formats.items():
            mapped = ", ".join(
                f"{field_} from {' or '.join(repr(name[:40]) for name in names[:EXAMPLES])}"
                for field_, names in fields.items()
            )
            lines.append(f"Format: {format_}{f', with {mapped}' if mapped else ''}.")
        return lines

    def warnings(self) -> list[str]:
        """The signs of a misread file, or of the wrong PR."""
        warnings = []
        if 2 * self.unlocated > self.kept:
            warnings.append(
                f"Most findings ({self.unlocated:,} of {self.kept:,}) have no place in the PR. "
                "Check the PR, --root and --map."
            )
        if self.outside > self.kept and not self.ran_here:
            warnings.append(
                f"Most findings ({self.outside:,} of {self.kept + self.outside:,}) lie outside "
                "the change. Unless the whole repository was scanned, check the PR."
            )
        return warnings

    def _others(self) -> dict[str, int]:
        return {why: count for why, count in self.skipped.items() if why != SUPPRESSED and count}

    def _remarks(self) -> list[str]:
        remarks = []
        for trouble, examples in self.troubles.items():
            some = ", ".join(
                [*list(examples)[:EXAMPLES], *(["…"] if len(examples) > EXAMPLES else [])]
            )
            remarks.append(f"{trouble} ({examples.total():,}): {some}")
        return remarks + list(dict.fromkeys(self.notes))

    def lines(self) -> list[str]:
        lines = [
            f"Read {self.read:,}, kept {self.kept:,}, suppressed {self.suppressed:,}, "
            f"outside the change {self.outside:,}, unlocated {self.unlocated:,}.",
            *self._how_read(),
            *(f"Warning: {warning}" for warning in self.warnings()),
        ]
        if others := self._others():
            lines.append(f"Left out: {', '.join(f'{why} {n:,}' for why, n in others.items())}.")
        remarks = self._remarks()
        more = len(remarks) - _MOST_NOTES
        return lines + remarks[:_MOST_NOTES] + ([f"And {more:,} more notes."] if more > 0 else [])

    def outside_lines(self, pr_key: str = "") -> list[str]:
        command = f"rbtui pr outside {pr_key}".strip()
        return [f"`{command}` lists those outside the change."] if self.outside else []

    def as_json(self) -> dict[str, Any]:
        return {
            "read": self.read,
            "kept": self.kept,
            "suppressed": self.suppressed,
            "outside_change": self.outside,
            "unlocated": self.unlocated,
            "left_out": self._others(),
            "formats": self.formats,
            "warnings": self.warnings(),
            "notes": self._remarks(),
        }
