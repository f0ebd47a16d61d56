import pytest

from rbtui.core.encoding import decode
from rbtui.core.errors import RbtuiError

ENGLISH = "src/app.py,3,The value may be missing when the list is empty\n"
SENTENCES = [
    ("cp1250", "Błąd: wartość może być pusta"),
    ("cp1250", "Chybí kontrola návratové hodnoty, může spadnout"),
    ("cp1251", "Возможно разыменование нулевого указателя"),
    ("cp1252", "La requête n’est pas protégée"),
    ("cp1252", "The “total” is wrong – by 5 €"),
    ("cp1252", "Größe wird nicht geprüft"),
    ("gbk", "这里可能出现空指针异常"),
    ("cp932", "ヌルポインタの可能性があります"),
    *((name, "Café 空指针 😀") for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32")),
]


@pytest.mark.parametrize("rows", [1, 10_000])
@pytest.mark.parametrize(("encoding", "sentence"), SENTENCES)
def test_short_and_long_files_are_read_and_only_a_code_page_gets_a_note(encoding, sentence, rows):
    text, notes = "file,line,message\n" + f"src/app.py,3,{sentence}\n" * rows, []
    assert decode(text.encode(encoding), "a.csv", notes=notes) == text
    assert len(notes) == (0 if encoding.startswith("utf") else 1)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_at_the_end_of_a_large_file(encoding):
    text = ENGLISH * 20_000 + "src/app.py,4,The café is never closed\n"
    assert decode(text.encode(encoding), "a.csv") == text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "ID3 tags are not read",
        "a +AGE- b ~{ab~}",
        "\x1b[31mred\x1b[0m \x1b(B",
        '<meta charset="windows-1251"> is wrong for é',
    ],
)
def test_utf8_that_resembles_something_else_stays_as_it_is(text):
    notes = []
    assert (decode(text.encode(), "a.txt", notes=notes), notes) == (text, [])


def test_a_named_encoding_is_taken_without_a_note():
    notes = []
    assert (decode("Да".encode("koi8-r"), "a.txt", "KOI8-R", notes), notes) == ("Да", [])
    assert decode("é".encode("utf-8-sig"), "a.txt", "utf-8") == "é"


@pytest.mark.parametrize("name", ["klingon", "hex", "a\0"])
def test_an_unknown_name_is_refused(name):
    with pytest.raises(RbtuiError, match="no text encoding named"):
        decode(b"ab", "a.txt", name)


def test_bytes_that_do_not_fit_are_refused_with_their_line():
    with pytest.raises(RbtuiError, match=r"a\.txt, line 2: not valid UTF-8 text. Check --enc"):
        decode(b"one\ncaf\xe9\n", "a.txt", "utf-8")
    with pytest.raises(RbtuiError, match="line 2: not valid UTF-8"):
        decode("é\ncut in é".encode()[:-1], "a.txt")
