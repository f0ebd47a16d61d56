"""Values that are also everyday text, so that masking them everywhere would garble it."""

import re

_WORDS = """about access account action active admin administrator algorithm allow anonymous api
application auth authentication authorization author backup basic bearer before cache callback
change changed changeme client closed column comment config configuration confirm connection
content context cookie create credential csrf current customer database debug default delete demo
description dev development disabled docker domain dummy email empty enabled encrypted endpoint
environment error example expired expires external failed failure false field file forgot format
function generic global grant guest hash hashed header hello hidden host id identifier ignore index
input insecure integer internal invalid invite jwt key keyword length literal local localhost login
logout manager master message method missing mysql name new none normal null number oauth object
old operator option optional output owner parameter pass passed passphrase passwd password path
pending placeholder plain policy postgres postgresql private prod production profile project
provider public query random read redis refresh register remove replace request required reset
response result root sample secret secure security server service session setting signature source
staging standard start status string success system temp temporary test testing text token true type
undefined unknown unused update url user username valid value variable verification verify version
weak welcome write x"""
_ORDINARY = frozenset(_WORDS.split())


def is_ordinary(value: str) -> bool:
    """Short values, common words, and names made of two of them, such as `access_token`."""
    if len(value) < 4 or (len(value) <= 5 and (value.isalpha() or value.isdigit())):
        return True
    if not re.search(r"\w", value):
        return len(set(value)) < 4
    words = re.split(r"[-_./: ]+|(?<=[a-z])(?=[A-Z])", value.strip("-_./: "))
    known = all(w.lower() in _ORDINARY or w.lower().removesuffix("s") in _ORDINARY for w in words)
    return known and len([word for word in words if len(word) > 1]) <= 2
