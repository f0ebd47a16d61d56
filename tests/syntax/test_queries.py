import pytest

from rbtui.syntax.languages import QueryFile


@pytest.mark.parametrize("folder", ["tree_sitter_c_like", "tree_sitter_c-like"])
def test_a_query_is_found_wherever_its_release_puts_it(folder, tmp_path, monkeypatch):
    """C#'s queries lie beside its module in 0.25.0, and inside it in 0.25.1."""
    about = tmp_path / "tree_sitter_c_like-1.0.dist-info"
    files = [f"{folder}/queries/{name}.scm" for name in ("no-highlights", "highlights")]
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    about.mkdir()
    (about / "RECORD").write_text("".join(f"{name},,\n" for name in files))
    monkeypatch.syspath_prepend(tmp_path)

    assert QueryFile("c_like").locate() == tmp_path / folder / "queries" / "highlights.scm"
    with pytest.raises(FileNotFoundError, match="tree_sitter_c_like has no tags"):
        QueryFile("c_like", "tags.scm").locate()
