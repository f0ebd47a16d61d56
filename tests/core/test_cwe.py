import subprocess
import sys

import pytest

from rbtui.core.cwe import NO_FAMILY, cwe_entry, cwe_family, cwe_name, cwe_short_name


def test_a_weakness_and_a_category_have_names():
    assert cwe_name("CWE-416") == "Use After Free"
    assert cwe_name("CWE-399") == "Resource Management Errors"
    assert cwe_name("CWE-79").startswith("Improper Neutralization of Input During Web Page")


def test_the_short_name_is_the_common_one_where_there_is_one():
    assert cwe_short_name("CWE-22") == "Path Traversal"
    assert cwe_short_name("CWE-416") == "Use After Free"


@pytest.mark.parametrize("cwe", ["", "CWE-99999", "NVD-CWE-Other"])
def test_an_unknown_id_has_no_name_and_no_family(cwe):
    assert (cwe_name(cwe), cwe_family(cwe), cwe_entry(cwe)) == ("", NO_FAMILY, None)


def test_every_current_weakness_has_one_of_22_families():
    ids = [f"CWE-{number}" for number in range(1, 1500)]
    weaknesses = [cwe for cwe in ids if (entry := cwe_entry(cwe)) and entry.parents]
    families = {cwe_family(cwe) for cwe in weaknesses}
    assert len(weaknesses) > 900
    assert len(families) == 22 and NO_FAMILY not in families
    assert cwe_family("CWE-79") == cwe_family("CWE-89") == "Injection"
    assert cwe_family("CWE-125") == "Memory Safety"


def test_a_weakness_has_its_parents_and_other_names():
    entry = cwe_entry("CWE-79")
    assert entry.parents == ("CWE-74",)
    assert "XSS" in entry.other_names


def test_the_catalogue_is_read_on_first_use_and_opens_no_socket():
    program = """
import sys
sockets = []
sys.addaudithook(lambda event, _: event.startswith("socket.") and sockets.append(event))
from rbtui.core.cwe import cwe_family, cwe_name
cwe_family("")
print("cwe2" in sys.modules, cwe_name("CWE-416"), "cwe2" in sys.modules, sockets)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == "False Use After Free True []"
