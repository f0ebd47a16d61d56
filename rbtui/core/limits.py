"""How much input rbtui takes. Each limit is far above real use, and bounds time and memory."""

from rbtui.core.errors import RbtuiError

MAX_FILE_BYTES = 100 * 1024**2
MAX_YAML_BYTES = 1024**2  # its parser is a hundred times slower than JSON's
MAX_NESTING = 100
MAX_VALUES = 5_000_000  # JSON values, table cells or lines in one file
MAX_FILES = 100_000  # in one imported folder
MAX_FINDINGS_PER_FILE = 200_000  # a scan of a whole repository, before it is cut to the change
MAX_FINDINGS_PER_PR = 10_000
MAX_PLACES_PER_FINDING = 1000  # of each kind in its details; further ones are not kept
MAX_MESSAGE_CHARS = 100_000
MAX_PATH_CHARS = 4096
MAX_LINE_NUMBER = 2**31 - 1
MAX_UNPACKED_BYTES = 64 * 1024**3  # a pack may hold models
MAX_MANIFEST_BYTES = 16 * 1024**2  # a pack's list of its files


def check_findings_per_pr(count: int, pr_key: str) -> None:
    if count > MAX_FINDINGS_PER_PR:
        raise RbtuiError(
            f"{pr_key} would get {count:,} findings; the limit is {MAX_FINDINGS_PER_PR:,}.",
            "Keep only the findings on changed lines, or narrow the reviewer's rules.",
        )
