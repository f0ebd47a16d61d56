import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbtui.core.limits import MAX_MESSAGE_CHARS
from rbtui.judge.matchers.prose import read_sentences
from rbtui.judge.matchers.terms import read_finding

PLAIN = "The `retry_count` is never reset, so the second upload fails at once."


def terms(message):
    return read_finding(message).passages[0].weights


@pytest.mark.parametrize(
    "dressed",
    [
        f"_⚠️ Potential issue_ | _🟠 Major_\n\n**{PLAIN}**",
        f"![high](https://badges.example/high.svg)\n\n{PLAIN}\n<!-- id: 12 -->",
        f"**issue (bug_risk):** {PLAIN}",
        f"### [P1] {PLAIN}",
        f"{PLAIN}\r\n\r\n```suggestion\r\nself.retry_count = 0\r\n```\r\n",
        f"{PLAIN}\n```python\nnever_closed()",
        f"{PLAIN}\n<details>\n<summary>🤖 Prompt for AI Agents</summary>\nVerify it.\n</details>",
        f"<details><summary></summary><p>{PLAIN}</p></details>",
        PLAIN.replace("reset, ", "reset,\n"),
        PLAIN.replace("upload", "[upload](https://docs.example/a)"),
    ],
)
def test_markup_is_not_part_of_what_is_said(dressed):
    assert read_sentences(dressed) == (PLAIN.replace("`", ""),)


def test_code_in_a_sentence_stays_as_written():
    said = "`__init__` takes `*args`, a List<String> and `<b>`, e.g. From a form."
    assert read_sentences(said) == (said.replace("`", ""),)


def test_a_bare_suggestion_is_read_by_its_code():
    assert "#retrycount" in terms("Maybe this?\n```suggestion\nself.retry_count = 0\n```")


def test_spellings_inflections_and_synonyms_meet():
    assert terms("user_id") == terms("userId") == terms("UserID")
    assert terms("caches leaking") == terms("cache leak")
    assert terms("nil argument") == terms("None param")


def test_a_name_counts_for_less_than_its_words():
    assert terms("closeFile")["fil"] < terms("closeFile")["#closefile"] < terms("file")["fil"]


@pytest.mark.parametrize(
    ("language", "message"),
    [
        ("English", "Race on `counter`"),
        ("English", "The label '保存设置' is in Chinese, but this is the German locale file."),
        ("German", "Die Datei wird nicht geschlossen, wenn ein Fehler auftritt."),
        ("French", "Le fichier n'est pas fermé lorsque la lecture échoue."),
        ("Spanish", "El archivo no se cierra cuando la lectura falla."),
        ("Cyrillic", "Файл не закрывается, если `readAll` возвращает ошибку."),
        ("Chinese or Japanese", "getUser 可能返回 null，导致空指针异常。"),
        ("Chinese or Japanese", "エラーのときにファイルが閉じられません。"),
        ("Hangul", "오류가 나면 파일이 닫히지 않습니다."),
    ],
)
def test_languages_are_told_apart(language, message):
    assert read_finding(message).language == language


@given(
    st.lists(st.sampled_from(["lock", "a", "getUser", ". A", "\n\n", "`", "字", "_", "é"])),
    st.integers(1, 9),
)
def test_passages_leave_no_word_out(pieces, repeats):
    reading = read_finding(" ".join(pieces * repeats))
    parts = reading.passages[1:] or reading.passages
    assert {i for part in parts for i in range(part.first, part.stop)} == set(
        range(len(reading.words))
    )
    assert all(part.mass > 0 for part in reading.passages)


@pytest.mark.parametrize("piece", ["`", "~", "[", "<a ", "<details>", "-=", "> ", "```a\n"])
def test_the_longest_message_of_pure_markup_is_read(piece):
    """A pattern that backtracks would run into the suite's time limit."""
    assert read_finding(piece * (MAX_MESSAGE_CHARS // len(piece))).words
