"""The lines that scanners and compilers print, as patterns. Their groups name the fields."""

import re


def _patterns(*patterns: str) -> tuple[re.Pattern[str], ...]:
    return tuple(re.compile(pattern, re.ASCII) for pattern in patterns)


def _by_tool(*rows: tuple[str, str]) -> tuple[tuple[str, re.Pattern[str]], ...]:
    return tuple((tool, re.compile(pattern, re.ASCII)) for tool, pattern in rows)


_N = r"\d{1,9}"
_PATH = r"(?P<path>(?:[A-Za-z]:[\\/])?[^\s:\"`*|<>#][^:\"`*|<>,;\t]{0,1000}?)"
_LINE, _COLUMN = rf"(?P<line>{_N})", rf"(?P<column>{_N})"
_LEVEL = r"(?:fatal )?(?P<level>error|warning|note|remark|info|information|style)"
_CODE = r"(?P<rule>(?!SHA|AES|RSA|RFC|ISO|HTTP)[A-Z]{1,5}\d{3,4})"
_RUFF_RULE = rf"(?:{_CODE}|(?P<name>[a-z]++(?:-[a-z\d]++)++):)(?: \[\*\])?"
_NAME = r"(?P<rule>[\w@/.-]{1,200}+)"
_COP = r"(?P<rule>[A-Z]\w++(?:/\w++)++)"
_MESSAGE = r"(?P<message>.+)"
_GRADE = r"\[(?P<grade>ERROR|WARN(?:ING)?|INFO)\]"

# Colours, links, and the time that a CI service puts before each line.
DECORATION = re.compile(
    r"\x1b\[[0-9;]{0,40}[mK]|\x1b\]8;[^\x07\x1b\n]{0,2000}+(?:\x07|\x1b\\)"
    r"|^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{7}Z (?:##\[\w+\])?",
    re.MULTILINE,
)

# A place, and then the `rest`, which is one of MESSAGES.
PLACES = _patterns(
    rf"{_GRADE} {_PATH}:{_LINE}(?::{_COLUMN})?: (?P<rest>.+)",
    rf"{_GRADE} {_PATH}:\[{_LINE}(?:,{_COLUMN})?\] (?P<rest>.+)",
    rf"(?:  )?{_PATH}:(?:cell {_N}:{_N}|{_LINE})"
    rf"(?::{_COLUMN}(?::(?P<end>{_N}):{_N}|-{_N})?)?: ?(?P<rest>\D.*|(?<= ).+)",
    rf"{_PATH}\({_LINE},{_COLUMN}(?:,(?P<end>{_N}),{_N})?\) ?: (?P<rest>.+)",
    rf" {{0,2}}{_PATH}:{_LINE}:{_COLUMN} - (?P<rest>(?:error|warning|information)\b.+)",
    rf"{_PATH}: line {_LINE}, col {_COLUMN}, (?P<rest>.+)",
    rf"{_PATH}:{_LINE} (?P<rest>(?:(?:DL|SC)\d{{4}} |(?:error )?MD\d{{3}}/).+)",
    rf"{_PATH}:{_LINE}:{_COLUMN} ++(?P<rest>[\w'].*+)(?<!━)",
    rf"\[{_PATH}:{_LINE}(?:-(?P<end>{_N}))?\] - (?P<rest>G\d{{3}} .+)",
)
# The first that fits counts. The tool is "" where several write the same.
MESSAGES = _by_tool(
    ("ESLint", rf"(?P<level>Error|Warning) - {_MESSAGE} \({_NAME}\)"),
    ("ESLint", rf"(?P<level>Error|Warning) - {_MESSAGE}"),
    ("ESLint", rf"{_MESSAGE} \[(?P<level>Error|Warning)(?:/{_NAME})?\]"),
    ("pylint", rf"(?P<rule>[CRWEFI]\d{{4}}): {_MESSAGE} \([a-z\d-]{{1,80}}\)"),
    ("pylint", rf"\[(?P<rule>[CRWEFI]\d{{4}})\([a-z\d-]++\), [^\]]*+\] {_MESSAGE}"),
    ("tsc", rf"{_LEVEL} (?P<rule>TS\d{{4,5}}): {_MESSAGE}"),
    ("mypy", rf"{_LEVEL}: {_MESSAGE}  \[{_NAME}\]"),
    ("ShellCheck", rf"{_LEVEL}: {_MESSAGE} \[(?P<rule>SC\d{{4}})\]"),
    ("hadolint", rf"(?P<rule>(?:DL|SC)\d{{4}}) {_LEVEL}: {_MESSAGE}"),
    (
        "gosec",
        rf"(?P<rule>G\d{{3}})(?P<suppressed> \(NoSec\))? \((?P<cwe>CWE[-\d]{{0,9}})\): {_MESSAGE}"
        r" \(Confidence: \w+, Severity: (?P<level>\w+)\)",
    ),
    (
        "gosec",
        rf"(?:\[(?P<cwe>CWE-{_N})\] )?{_MESSAGE}"
        r" \(Rule:(?P<rule>G\d{3}), Severity:(?P<level>\w+), Confidence:\w+\)",
    ),
    ("bandit", rf"(?P<rule>B\d{{3}})\[bandit\]: (?P<level>\w++): {_MESSAGE}"),
    ("RuboCop", rf"(?P<level>[CRWEFI]): (?:\[Correct\w++\] )?{_COP}: {_MESSAGE}"),
    ("staticcheck", rf"{_MESSAGE} \((?P<rule>(?:SA|ST|QF|S|U)\d{{4}})\)"),
    ("markdownlint", rf"(?:error )?(?P<rule>MD\d{{3}})/\S++ {_MESSAGE}"),
    ("PMD", rf"\t(?P<rule>\w++):\t{_MESSAGE}"),
    ("vulture", r"(?P<message>(?:unused|unreachable) .+ \(\d{2,3}% confidence\))"),
    ("ESLint", rf"{_LEVEL} {_NAME} : {_MESSAGE}"),
    ("semgrep", rf"(?P<level>[EWI]):{_NAME}:{_MESSAGE}"),
    ("", rf"{_LEVEL}: {_MESSAGE} \[(?:-Werror[=,])?(?P<rule>[\w=+,.-]{{1,200}}+)\]"),
    ("", rf"{_LEVEL}: {_MESSAGE} \((?P<rule>report[A-Z]\w{{1,80}}+)\)"),
    ("", rf"{_LEVEL}(?: |\[){_CODE}\]?: {_MESSAGE}"),
    ("", rf"{_LEVEL}: {_MESSAGE}"),
    ("", rf"\[{_LEVEL}\] {_MESSAGE} \({_NAME}\)"),
    ("", rf"\[{_CODE}\] {_MESSAGE}"),
    ("", rf"{_CODE}:? (?:\[\*\] )?{_MESSAGE}"),
    ("", rf"\[?(?P<rule>invalid-syntax)[:\]] {_MESSAGE}"),
)
# golangci-lint's, after a place in a Go file; Checkstyle's, after a level in brackets.
GO_MESSAGE = re.compile(rf"{_MESSAGE} \((?P<rule>[a-z][a-z\d]{{1,30}})\)")
JAVA_MESSAGE = re.compile(rf"{_MESSAGE} \[{_NAME}\]")

# A message, and on a later line its place.
HEADS = _by_tool(
    ("bandit", rf">> Issue: \[(?P<rule>B\d{{3}}):\w*+\] {_MESSAGE}"),
    ("", rf"(?P<level>error|warning|note|help)(?:\[{_NAME}\])?(?:\[\*\])?: {_MESSAGE}"),
    ("ruff", rf"{_RUFF_RULE} {_MESSAGE}"),
    ("oxlint", rf"  (?P<level>[×⚠]) [\w-]++\({_NAME}\): {_MESSAGE}"),
)
HEAD_FIELDS = _patterns(
    r"   Severity: (?P<level>\w+) .*",
    rf"   CWE: (?P<cwe>CWE-{_N}).*",
    r"   More Info: (?P<url>\S+)",
)
PLACE_BELOW = re.compile(
    rf"(?: *+--> | *+╭─\[|   Location: ){_PATH}:(?:cell {_N}:{_N}|{_LINE})(?::-?{_N})?\]?", re.ASCII
)
CLIPPY_RULE = re.compile(r" *+= help: for further information visit (?P<url>\S+#(?P<rule>\w+))")

# The commands by which a step of GitHub Actions annotates a line.
ANNOTATION = re.compile(r"::(?P<level>error|warning|notice) (?P<facts>(?:[^:]|:(?!:))++)::(.+)")
ANNOTATION_FACT = re.compile(
    rf"(?:^|, ?)(?:file=(?P<path>[^,]++)|line={_LINE}|endLine=(?P<end>{_N})"
    r"|title=(?P<tool>[\w-]{1,40}+) \((?P<rule>[^,()]{1,200}+)\))",
    re.ASCII,
)
ANNOTATION_ESCAPE = re.compile(r"%(?:25|0[AD]|3A|2C)")

# Findings under their file's name, which has a line of its own.
UNDER_FILE = _by_tool(
    ("ESLint", rf" ++{_LINE}:{_N} ++{_LEVEL} ++(?P<message>.*?\S)(?:  ++{_NAME})?"),
    ("ESLint", rf"{_LINE}:{_N}  (?P<level>Error|Warning): (?P<message>.*?\S)(?:  ++{_NAME})?"),
    ("stylelint", rf" ++{_LINE}:{_N} ++(?P<level>[✖×⚠‼]) ++(?P<message>.*?\S)(?:  ++{_NAME})?"),
    ("ruff", rf" ++{_LINE}:{_N} ++(?:{_CODE}|(?P<name>invalid-syntax):?)(?: \[\*\])? {_MESSAGE}"),
)
# A place on a line of its own, then its code, and findings that point into that.
PLACES_ABOVE = _patterns(
    rf"In {_PATH} line {_LINE}:", rf"{_PATH}:{_LINE}:{_N} {_NAME} ++(?:FIXABLE ++)?━++"
)
UNDER_CODE = _by_tool(
    ("Biome", rf"  (?P<level>[✖×⚠]) {_MESSAGE}"),
    ("ShellCheck", rf"\s*+\^-*+\^? (?P<rule>SC\d{{4}})(?: \({_LEVEL}\))?: {_MESSAGE}"),
)

# The lines that end a run. Those with `clean` say that it found nothing.
SUMMARIES = _by_tool(
    ("ruff", r"(?P<clean>All checks passed!)"),
    ("ruff", rf"Found {_N} errors?(?: \({_N} fixed, (?:(?P<clean>0)|{_N}) remaining\))?\."),
    ("mypy", rf"(?P<clean>Success): no issues found in {_N} source files?"),
    ("mypy", rf"Found {_N} errors? in {_N} files? \(checked .*"),
    ("mypy", rf"Found {_N} errors? in {_N} files? \((?P<failed>errors prevented .*)\)"),
    ("oxlint", rf"Found {_N} warnings? and {_N} errors?\."),
    ("pyright", r"(?P<clean>0) errors, 0 warnings, 0 (?:informations|notes)"),
    ("golangci-lint", rf"(?P<clean>0) issues\.|{_N} issues:"),
    ("pylint", r"Your code has been rated at (?:(?P<clean>10\.00)|[-\d.]+)/10.*"),
    ("bandit", r"\t(?P<clean>No issues identified)\."),
    ("bandit", rf"\tTotal lines of code: (?:(?P<nothing>0)|{_N})"),
    ("gosec", rf"  Issues ?: (?:(?P<clean>0)|{_N})"),
    ("gosec", rf"  Files  ?: (?:(?P<nothing>0)|{_N})"),
)
# A tool's own errors. Those with `failed` ended its run.
ERRORS = _by_tool(
    ("ruff", r"(?P<failed>ruff failed)|warning: Failed to lint .*"),
    ("ruff", r"warning: (?P<nothing>No Python files found) .*"),
    ("ESLint", r"(?P<failed>Oops! Something went wrong!) :\("),
    ("golangci-lint", r"(?P<failed>level=error msg=|ERRO (?:\[|Running|Timeout)).*"),
    ("mypy", r"(?P<failed>mypy: (?:error: |can't |cannot )).*"),
    ("tsc", r"(?P<failed>error TS\d{4,5}): .*"),
    ("bandit", r"\t\S.{0,1000} \((?:syntax error while|exception while|No such file|Permission).*"),
    ("gosec", r"Golang errors in file: .*"),
    ("", r"[^\s:]{1,300}+: (?:line )?\d++: [^\s:]++: (?P<failed>(?:command )?not found)"),
    ("", r"(?P<failed>(?:gcc|g\+\+|cc1|cc1plus|clang|clang\+\+): (?:fatal )?error): .*"),
)
# In a log beside a report, also what any program says as it gives up.
GAVE_UP = re.compile(r"(?:Error|ERROR|[Ff]atal(?: error)?|FATAL|panic): .*|Traceback \(most .*")
CARETS = re.compile(r"[ \t~]*+\^[~^ ]*+|\s++~++")
FRAME = re.compile(r"(?: ++\d*+|\d++) *+[|+=-](?: .*)?|\d++\t.*|[ >]{2}\d++: .*|[\s~^]++")
# Logs, and the tables in summaries.
CHATTER = re.compile(
    r"[-. ]*+|\t.*|\*{5,} Module .*|\* \w+: \d+|# [\w.-]++/\S*+|\[(?:main|gosec|\*)\].*"
    r"|level=\w++ .*|(?:INFO|WARN) .*|[$>] \S.{0,200}|Run started:.*|Working\.\.\. .*"
    r"|  (?:Gosec|Lines|Nosec) *+: .*|Autofix:.*|(?:✖ )?\d++ problems?\b.*|No fixes available.*"
    r"|  \d++ errors? and .*|::(?:end)?group::.*|- (?:hook id|exit code|duration): \S++"
    r"|(?:Test results|Results|Summary|Code scanned|Run metrics|Files skipped \(\d++\)):"
)
MARKDOWN = re.compile(r"```|~~~|#{2,6} \S|(?:[-*+]|\d{1,3}[.)]) \S|\*\*\S|\|.*\|$")
TITLE = re.compile(r"# [A-Z]")  # below a finding, it may be a comment in the code
SENTENCE = re.compile(r"[A-Z]\S*+(?: \S++){4,}(?<=[.!?:])")
