from rbtui.core.labels import Label
from rbtui.core.records import Finding
from rbtui.core.trust.blinding import blinded


def test_only_the_text_and_place_remain():
    finding = Finding("Hawk says: a leak", "a.py", 1, 2, "hawk@v2", "high", "R1", label=Label(True))
    assert blinded(finding) == Finding("[reviewer] says: a leak", "a.py", 1, 2)


def test_code_and_ordinary_words_are_left_alone():
    text = "A security hole in `hawk.run`, in hawkish code; mind the hawk"
    assert blinded(Finding(text, producer="security"), ["hawk"]).message == text
