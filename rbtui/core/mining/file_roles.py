"""What a file is for, from its path."""

import re
from functools import lru_cache
from typing import Literal, TypeAlias

Role: TypeAlias = Literal["lockfile", "generated", "test", "docs", "tooling", "code"]

_ROLES: dict[Role, re.Pattern[str]] = {
    "lockfile": re.compile(
        r"(\.lockb?|\.lockfile|[-.]lock\.(json|yaml|hcl)|(^|/)(go(\.work)?\.sum"
        r"|npm-shrinkwrap\.json|Package\.resolved))$"
    ),
    "generated": re.compile(
        r"(^|/)(vendor|node_modules|third_party|dist|deno_dist|generated|__generated__)/"
        r"|(\.min\.(js|css)|\.pb\.\w+|_pb2\.py|[._]generated[._].*|\.gen\.\w+|\.map|\.snap|\.svg)$"
    ),
    "test": re.compile(
        r"(^|/)([Tt]ests?|specs?|__tests__|__mocks__|__snapshots__|testdata|fixtures|e2e"
        r"|benchmarks?|[\w.]+[-_.][Tt]ests?)/"
        r"|(^|/)(test_[^/]*|conftest\.py|tests?\.\w+)$|([._-](test|spec|mock)|[a-z]Tests?)\.[\w.]+$"
    ),
    "docs": re.compile(
        r"(^|/)(docs?|documentation|examples?|CHANGES|changelog\.d|newsfragments|\.changeset)/"
        r"|\.(md|mdx|rst|adoc|txt|po)$|(^|/)(README|CHANGE|NEWS|LICEN[CS]E|AUTHORS|NOTICE)[A-Z]*$"
    ),
    "tooling": re.compile(
        r"(^|/)\.(?!env|htaccess)[^/]+(/|$)|(^|/)(package\.json|go\.mod|jsr\.json|deno\.json)$"
        r"|(^|/)(jest|vitest|babel|eslint|prettier|rollup|tsup|webpack|vite)\.config\.\w+$"
    ),
}


@lru_cache(maxsize=65536)
def role_of(path: str) -> Role:
    if path.endswith("CMakeLists.txt"):
        return "code"
    return next((role for role, pattern in _ROLES.items() if pattern.search(path)), "code")
