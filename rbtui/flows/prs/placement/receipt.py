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

    @classmethod
    def of(cls, reading: Reading) -> "Receipt":
        """What is known of a file before its findings are placed."""
        return cls(skipped=Counter(reading.skipped), notes=list(reading.notes))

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
        for trouble, examples in other.troubles.items():
            self.troubles[trouble].update(examples)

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
            f"outside the change {self.outside:,}, unlocated {self.unlocated:,}."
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
            "notes": self._remarks(),
        }
