"""A repository's main language, under the name that benchmarks use."""

from collections import Counter
from collections.abc import Iterable

_ENDINGS = {
    "C": "c",
    "C#": "cs",
    "C++": "cc cpp cxx hh hpp",
    "Dart": "dart",
    "Elixir": "ex exs",
    "Go": "go",
    "Haskell": "hs",
    "HCL": "tf",
    "Java": "java",
    "JavaScript": "js jsx mjs cjs",
    "Kotlin": "kt kts",
    "Lua": "lua",
    "Objective-C": "m mm",
    "Perl": "pl pm",
    "PHP": "php",
    "PowerShell": "ps1 psm1",
    "Python": "py pyi",
    "R": "r",
    "Ruby": "rb",
    "Rust": "rs",
    "Scala": "scala",
    "Shell": "sh bash zsh",
    "Solidity": "sol",
    "Svelte": "svelte",
    "Swift": "swift",
    "TypeScript": "ts tsx mts cts",
    "Vue": "vue",
    "Zig": "zig",
}
_LANGUAGES = {ending: name for name, endings in _ENDINGS.items() for ending in endings.split()}
_BORROWED = frozenset({"node_modules", "third_party", "vendor"})


def main_language(paths: Iterable[str]) -> str:
    """The programming language with the most files; empty when there is none."""
    counts = Counter(
        _LANGUAGES.get(path.rpartition(".")[2].lower(), "")
        for path in paths
        if "." in path and _BORROWED.isdisjoint(path.split("/"))
    )
    return max(sorted(filter(None, counts)), key=counts.__getitem__, default="")
