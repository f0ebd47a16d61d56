"""What wraps a review, taken off: fences, front matter, HTML and a terminal's marks."""

import re
from collections.abc import Iterator

COLOUR = re.compile(r"\x1b\[[0-9;]{0,40}[mK]")  # from a tool that took a file for a terminal
# Stand for `<details>` and its end, which no Markdown syntax does.
FOLD_START, FOLD_END = "\ue000", "\ue001"

_FENCE = re.compile(r"[\s>]*+(?:(?:[-*+]|\d{1,3}[.)]) ++)?(`{3,}+|~{3,}+) *+([^`]*+)")
_FRONT_MATTER = re.compile(
    r"\A\s*+---\n(?:[\w-]++:.*+\n)(?:(?:[\w-]++:|[ \t]).*+\n|- .*+\n)*+---\n"
)
_RECORD = re.compile(r"(?:- )?(?:severity|file):\s", re.I)
_BULLET = re.compile(r"^(\s*+)[•●◦▪] ")
_ANSWER_MARK = re.compile(r"^[⏺●•✦] ", re.M)  # with which a terminal starts an answer
_HTML = tuple(
    (re.compile(pattern, re.I), replacement)
    for pattern, replacement in (
        (r"</?(?:b|strong)>", "**"),
        (r"</?code>", "`"),
        (r"<img [^<>]{0,500}?alt=\"([^\"<>]{0,80})\"[^<>]{0,500}>", r"![\1]()"),
        (r"<a href=\"([^\"<>]{1,2000})\"[^<>]{0,200}>([^<>]{0,500})</a>", r"[\2](\1)"),
        (r"</?(?:sub|sup|kbd|i|em|blockquote|p|ul|ol|li)>|<br ?/?>", " "),
        (r"&nbsp;", " "),
    )
)
_CODE_SPAN = re.compile(r"(`[^`]*+`)")
_HEADING = re.compile(r"<h([1-6])[^<>]{0,200}>", re.I)
_FOLD = re.compile(r"<details[^<>]{0,40}>|</summary>|</h[1-6]>", re.I)


def markdown_lines(text: str) -> list[str]:
    text = COLOUR.sub("", text).replace("\xa0", " ").replace(FOLD_START, "").replace(FOLD_END, "")
    if len(_ANSWER_MARK.findall(text)) == 1 or "⏺" in text:
        text = _ANSWER_MARK.sub("  ", text)
    lines = _unfenced(_FRONT_MATTER.sub("", text).expandtabs(4).split("\n"))
    return list(_plain_markdown(lines))


def _unfenced(lines: list[str]) -> list[str]:
    """Fences inside a fenced answer would close it, so its end is the last fence of all."""
    fences = [(at, match) for at, line in enumerate(lines) if (match := _FENCE.fullmatch(line))]
    if not fences:
        return lines
    (first, opening), last = fences[0], fences[-1][0]
    if len(fences) % 2:
        last = len(lines)
    around = [line for line in lines[:first] + lines[last + 1 :] if line.strip()]
    language = opening[2].strip().lower()
    if len(around) > 6 or any(re.match(r"\s*+(?:#|[-*] |\d\. |\*\*)", line) for line in around):
        return lines
    inside = lines[first + 1 : last]
    headed = any(line.startswith("#") for line in inside) and len(fences) <= 2
    if language in ("markdown", "md") or (language in ("", "text") and (headed or not around)):
        return [*lines[:first], "", *inside, "", *lines[last + 1 :]]
    return lines


def _plain_markdown(lines: list[str]) -> Iterator[str]:
    fence, inner, is_record, in_comment = "", False, False, False
    for at, line in enumerate(lines):
        mark = _FENCE.fullmatch(line)
        if fence:
            is_as_long = mark and mark[1].startswith(fence)
            if mark and is_as_long and (mark[2] or inner):
                # Writers nest fences of one length, which Markdown does not.
                inner, line = bool(mark[2]), line.replace(mark[1], "~~~" if "`" in fence else "```")
            elif is_as_long:
                fence, line = "", "" if is_record else line
            yield line
        elif in_comment or line.lstrip().startswith("<!--"):
            in_comment = "-->" not in line
            yield line.partition("-->")[2]
        elif mark:
            # Some prompts ask for each finding as `severity: ...` lines in a fence.
            fence, is_record = mark[1], bool(_RECORD.match("".join(lines[at + 1 : at + 2])))
            yield "" if is_record else line
        else:
            yield from _without_html(_BULLET.sub(r"\1- ", line)).split("\n")


def _without_html(line: str) -> str:
    if "<" not in line and "&" not in line:
        return line
    indent = "\n" + " " * min(len(line) - len(line.lstrip()), 20)
    parts = _CODE_SPAN.split(line)
    for at in range(0, len(parts), 2):
        part = parts[at]
        for pattern, replacement in _HTML:
            part = pattern.sub(replacement, part)
        if line.lstrip().startswith("<"):
            part = _HEADING.sub(lambda tag: f"{indent}{'#' * int(tag[1])} ", part)
            part = part.replace("<summary>", f"\n{indent}{FOLD_START}")
            part = _FOLD.sub("\n", part.replace("</details>", f"\n{indent}{FOLD_END}\n"))
        parts[at] = part
    return "".join(parts)
