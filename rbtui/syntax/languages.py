"""The languages that are highlighted, and where each one's grammar and queries are."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple


class QueryFile(NamedTuple):
    """A query that a grammar's package ships, by the end of its path."""

    package: str
    name: str = "highlights.scm"

    def locate(self) -> Path:
        """From the package's own list of files: releases move their queries, some out of reach of
        the module."""
        from importlib.metadata import files

        for file in files(f"tree_sitter_{self.package}") or ():
            if file.match(self.name):
                return Path(file.locate())
        raise FileNotFoundError(f"tree_sitter_{self.package} has no {self.name}")


@dataclass(frozen=True)
class Grammar:
    """`functions` are the node types that define one."""

    package: str
    suffixes: str
    functions: str = ""
    entry: str = "language"
    queries: tuple[QueryFile, ...] = ()

    @property
    def query_files(self) -> list[Path]:
        return [query.locate() for query in self.queries or (QueryFile(self.package),)]


_JS = QueryFile("javascript")
_JSX = QueryFile("javascript", "highlights-jsx.scm")
_TS = QueryFile("typescript")
_JS_FUNCTIONS = (
    "function_declaration generator_function_declaration method_definition "
    "function_expression generator_function arrow_function"
)

GRAMMARS = {
    "bash": Grammar("bash", "sh bash zsh ksh bats", "function_definition"),
    "c": Grammar("c", "c", "function_definition"),
    # Headers are parsed as C++, which reads C too.
    "cpp": Grammar(
        "cpp",
        "cpp cc cxx c++ h hh hpp hxx inl ipp cu cuh ino",
        "function_definition",
        queries=(QueryFile("c"), QueryFile("cpp")),
    ),
    "csharp": Grammar(
        "c_sharp",
        "cs csx",
        "method_declaration constructor_declaration destructor_declaration "
        "local_function_statement",
    ),
    "css": Grammar("css", "css"),
    "dart": Grammar("dart", "dart", "function_body"),
    "go": Grammar("go", "go", "function_declaration method_declaration"),
    "html": Grammar("html", "html htm xhtml"),
    "java": Grammar(
        "java", "java", "method_declaration constructor_declaration compact_constructor_declaration"
    ),
    "javascript": Grammar("javascript", "js mjs cjs jsx", _JS_FUNCTIONS, queries=(_JS, _JSX)),
    "json": Grammar("json", "json jsonc jsonl sarif ipynb webmanifest"),
    "kotlin": Grammar("kotlin", "kt kts", "function_declaration"),
    "markdown": Grammar(
        "markdown", "md markdown mdx", queries=(QueryFile("markdown", "markdown/highlights.scm"),)
    ),
    "php": Grammar("php", "php phtml", "function_definition method_declaration", "language_php"),
    "powershell": Grammar(
        "powershell", "ps1 psm1 psd1", "function_statement class_method_definition"
    ),
    "python": Grammar("python", "py pyi pyw bzl", "function_definition"),
    "ruby": Grammar("ruby", "rb rake gemspec ru", "method singleton_method"),
    "rust": Grammar("rust", "rs", "function_item"),
    "sql": Grammar("sql", "sql", "create_function"),
    "swift": Grammar("swift", "swift", "function_declaration init_declaration"),
    "toml": Grammar("toml", "toml"),
    "tsx": Grammar("typescript", "tsx", _JS_FUNCTIONS, "language_tsx", (_JS, _JSX, _TS)),
    "typescript": Grammar(
        "typescript", "ts mts cts", _JS_FUNCTIONS, "language_typescript", (_JS, _TS)
    ),
    "yaml": Grammar("yaml", "yaml yml"),
}
MARKDOWN_INLINE = Grammar(
    "markdown",
    "",
    entry="inline_language",
    queries=(QueryFile("markdown", "markdown_inline/highlights.scm"),),
)

_BY_SUFFIX = {suffix: name for name, g in GRAMMARS.items() for suffix in g.suffixes.split()}
_BY_FILE_NAME = {
    **dict.fromkeys(("gemfile", "rakefile", "podfile", "vagrantfile"), "ruby"),
    **dict.fromkeys((".bashrc", ".bash_profile", ".profile", ".zshrc"), "bash"),
    **dict.fromkeys(("cargo.lock", "poetry.lock", "uv.lock", "pipfile"), "toml"),
    **dict.fromkeys((".babelrc", ".eslintrc", "composer.lock"), "json"),
}
_ALIASES = {"node": "javascript", "pwsh": "powershell", "shell": "bash", "c#": "csharp"}
_SHEBANG = re.compile(r"#! ?\S*/(?:env +(?:-\S+ +)*)?([a-z]+)")


def language_named(word: str) -> str | None:
    """The language that a code fence, an interpreter's name or a suffix stands for."""
    word = word.lower()
    return word if word in GRAMMARS else _BY_SUFFIX.get(word) or _ALIASES.get(word)


def language_for(path: str, text: str = "") -> str | None:
    """A file's language, by its name or else by its `#!` line."""
    file = PurePosixPath(path.lower())
    if language := _BY_FILE_NAME.get(file.name) or _BY_SUFFIX.get(file.suffix[1:]):
        return language
    shebang = _SHEBANG.match(text[:200])
    return language_named(shebang[1]) if shebang else None
