"""Tells which language a finding is in, well enough to drop its small words."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

ENGLISH = "English"

_SMALL_WORDS = {
    ENGLISH: "a an the of to in on for is are be been was were it its this that these those and or "
    "as at by with from which will would can could may might should has have had so if when then "
    "there here we you i but also into than such e g s t consider please",
    "German": "der die das den dem des ein eine einen einem einer und oder ist sind wird werden "
    "nicht mit von zu zum zur im in auf für bei dass wenn kann sollte hier es sich auch als aus "
    "nach vor wurde diese dieser dieses was an so",
    "French": "le la les un une des du de et ou est sont pas ne dans pour avec sur que qui ce "
    "cette il elle au aux en par peut être si ici se sans avant lorsque l d n qu à",
    "Spanish": "el la los las un una del de y o es son no en para con por que se al lo este esta "
    "puede debe si cuando aquí sin antes como está a su",
    "Portuguese": "o a os as um uma do da dos das de e ou é são não em no na para com por que se "
    "ao este esta pode deve quando aqui sem antes como está isso",
    "Italian": "il lo la i gli le un una del della dei di e o è sono non in per con che si al nel "
    "nella questo questa può deve se quando qui senza prima viene da a",
    "Dutch": "de het een en of is zijn wordt worden niet met van te in op voor bij dat als kan "
    "moet hier er deze dit om aan zonder geen",
    "Polish": "i w na nie z się do to jest że o jak po przez dla lub jeśli może być tutaj bez "
    "przed ten ta oraz co gdy",
    "Cyrillic": "и в на не с что это как по для из к о при если может быть здесь без то а или "
    "но у от до же бы він це що якщо",
}
SMALL_WORDS = {language: frozenset(words.split()) for language, words in _SMALL_WORDS.items()}
_JAPANESE = ("HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA")
# A foreign quotation or variable name does not change a finding's language.
_MIN_SCRIPT_SHARE = 0.35
_MIN_SMALL_WORDS = 3


def language_of(words: Sequence[str]) -> str:
    """A language or, outside the Latin alphabet, a script. `words` are in lower case."""
    scripts = Counter(
        "CJK" if script in _JAPANESE else script
        for word in words
        if not word.isascii()
        and (script := unicodedata.name(word[0], "LATIN").split()[0]) != "LATIN"
    )
    doubled = scripts["CJK"] / 2  # these come as overlapping pairs of characters
    if scripts and scripts.total() - doubled >= _MIN_SCRIPT_SHARE * (len(words) - doubled):
        script = scripts.most_common(1)[0][0]
        return "Chinese or Japanese" if script == "CJK" else script.title()
    distinct = set(words)
    english = SMALL_WORDS[ENGLISH]
    best = max(SMALL_WORDS, key=lambda language: len(SMALL_WORDS[language] & distinct))
    return best if len(SMALL_WORDS[best] & distinct - english) >= _MIN_SMALL_WORDS else ENGLISH
