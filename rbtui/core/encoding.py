"""Bytes to text: in the encoding that the user names, or else in the one that chardet finds."""

from rbtui.core.errors import RbtuiError

# Finding ids hash text, so the choice is a fixed list. Left to choose among all that it knows,
# chardet takes a short Windows-1252 file for a Mac or DOS one, and some ASCII for UTF-7 or HZ.
ASCII_COMPATIBLE = (
    *("ascii", "utf-8"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("gb18030", "big5hkscs", "cp932", "cp949"),
)
_ANY_TEXT = (
    *ASCII_COMPATIBLE,
    *("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
)


def detect_encoding(data: bytes, among: tuple[str, ...] = _ANY_TEXT) -> str:
    """The name of a Python codec. It is UTF-8 for what chardet does not take for text."""
    import chardet  # slow to load

    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,  # the only accent may come last
        include_encodings=among,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


def decode(
    data: bytes, name: str, encoding: str | None = None, notes: list[str] | None = None
) -> str:
    """A file's text, without a byte order mark. A guess at a code page is added to `notes`."""
    codec = encoding or detect_encoding(data)
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise RbtuiError(
            f"{name}, line {line}: not valid {codec.upper()} text.",
            "Check --encoding, or leave it out." if encoding else "Save the file as UTF-8.",
        ) from None
    except (LookupError, ValueError):
        raise RbtuiError(
            f"There is no text encoding named {codec!r}.",
            "Use a name such as utf-8, utf-16, windows-1252, windows-1251 or gbk.",
        ) from None
    if notes is not None and not encoding and not codec.startswith(("ascii", "utf")):
        notes.append(
            f"{name} is not UTF-8, and was read as {codec}. If its letters look wrong, "
            "import it with --encoding, or save it as UTF-8."
        )
    return text.lstrip("\ufeff")
