import asyncio
import random
import re
import threading

import pytest
from rich.cells import cell_len
from rich.color import ColorSystem
from textual.color import Color
from textual.events import MouseMove, MouseScrollDown
from textual.theme import BUILTIN_THEMES

from rbtui.core.errors import RbtuiError
from rbtui.syntax.tokens import TOKEN_KINDS
from rbtui.tui.diff.palette import Palette, contrast
from rbtui.tui.diff.view import DiffView
from tests.support.diff_view import Viewer, code_of, mark, viewing

OLD = "def total():\n" + "".join(f"    step_{n} = add({n}, base)\n" for n in range(2, 201))
NEW = OLD.replace("add(20, base)", "add(20, rate)").replace("add(120, base)", "add(120, fee)")
HOSTILE = "a[i] [/nope] [@click=app.quit]x[/] \x1b]0;t\x07 \x9b \u202e \r end"
SHOWN = "a[i] [/nope] [@click=app.quit]x[/] ␛]0;t␇ <U+009B> <U+202E>"


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    untouched = "".join(f"kept {n}\n" for n in range(1, 41))
    moved = "".join(f"moved {n}\n" for n in range(1, 21))
    return code_of(
        tmp_path_factory.mktemp("code"),
        {"app.py": OLD, "gone.txt": "first\nsecond\n", "kept.txt": untouched, "from.txt": moved},
        {
            "app.py": NEW,
            "gone.txt": None,
            "image.png": b"\0\1",
            "from.txt": None,
            "to.txt": moved,
            "wide.txt": " ".join(f"word{n}" for n in range(40)) + "\n",
        },
    )


class Slow:
    """Code whose diff waits to be let through."""

    def __init__(self, code):
        self.go = threading.Event()
        self.new_text, self.old_text, self._diff = code.new_text, code.old_text, code.diff

    def diff_start(self):
        return []

    def diff(self):
        self.go.wait(60)
        return self._diff()


def style_of(app, row_text, text):
    return next(s.style for s in app.strips[app.y_of(row_text)] if text in s.text)


async def test_unified_and_split_rows(code):
    async with viewing(code, size=(110, 40)) as app:
        assert app.rows[0].split() == ["▌M", "app.py", "+2", "−2", "1/5"]
        assert app.row_with("(20, base").split()[:2] == ["20", "-"]
        assert app.row_with("(20, rate").split()[:2] == ["20", "+"]
        assert app.row_with("step_19 ").split()[:2] == ["19", "19"]
        assert "93 unchanged lines · total" in app.text
        for note in ("Binary file", "Renamed from from.txt"):
            assert note in app.text
        await app.press("|")
        assert app.y_of("(20, base") == app.y_of("(20, rate")


async def test_a_wide_view_starts_split_and_follows_the_width(code):
    async with viewing(code, size=(200, 50)) as app:
        assert app.y_of("(20, base") == app.y_of("(20, rate")
        await app.pilot.resize_terminal(80, 24)
        await app.settle()
        assert app.y_of("(20, base") + 1 == app.y_of("(20, rate")


async def test_tokens_and_changed_words_stand_out(code):
    async with viewing(code) as app:
        word, call, name = (style_of(app, "(20, rate", t) for t in ("rate", "add", "step_20"))
        assert word.bgcolor != name.bgcolor == call.bgcolor
        assert call.color != name.color
        assert style_of(app, "(20, base", "add").color != name.color
        app.theme = "textual-light"
        await app.settle()
        assert Color.from_rich_color(style_of(app, "(20, rate", "step_20").bgcolor).brightness > 0.7


@pytest.mark.parametrize("theme", ["textual-dark", "ansi-dark"])
async def test_no_state_is_shown_by_colour_alone(code, monkeypatch, theme):
    monkeypatch.setenv("NO_COLOR", "1")
    async with viewing(code, [mark("a", "app.py", 21, 23)], theme=theme) as app:
        assert style_of(app, "(20, rate", "rate").underline
        assert not style_of(app, "(20, rate", "step_20").underline
        app.view.search("step_18")
        await app.press("v", "j")
        assert style_of(app, "step_18", "step_18").reverse
        assert [app.row_with(f"step_{n} ")[0] for n in (17, 18, 19)] == [" ", "┊", "▌"]
        assert [app.row_with(f"step_{n} ")[1] for n in (21, 22, 23)] == ["●", "│", "╵"]
        app.view.reveal("a")
        assert app.row_with("step_22 ")[1] == "┃"


@pytest.mark.parametrize("theme", [t for t in BUILTIN_THEMES.values() if not t.ansi])
def test_code_is_readable_on_every_tint_of_every_theme(theme):
    palette = Palette(theme, Color.parse(theme.to_color_system().generate()["background"]), False)
    for foreground in ("text", *TOKEN_KINDS):
        for background in (" ", "+", "-", "+word", "-word", "match"):
            for emphasis in ("", "cursor", "range"):
                style = palette.style(foreground, background, emphasis)
                assert contrast(*map(Color.from_rich_color, (style.color, style.bgcolor))) >= 4.5


@pytest.mark.parametrize("background", ["#121212", "#e0e0e0"])
def test_added_and_removed_differ_on_a_terminal_of_256_colours(background):
    palette = Palette(BUILTIN_THEMES["textual-dark"], Color.parse(background), False, "256")
    for part in ("gutter", "word"):
        added, removed = (
            palette.style("text", sign + part)
            .bgcolor.downgrade(ColorSystem.EIGHT_BIT)
            .get_truecolor()
            for sign in "+-"
        )
        assert added.green > added.red
        assert removed.red > removed.green


async def test_keys_move_by_line_hunk_file_and_page(code):
    async with viewing(code, size=(80, 12)) as app:
        steps = [
            ("]", ("app.py", 20)),
            ("]", ("app.py", 120)),
            ("j", ("app.py", 120)),
            ("j", ("app.py", 121)),
            ("}", ("gone.txt", 1)),
            ("down", ("gone.txt", 1)),
            ("j", ("gone.txt", 2)),
            ("G", ("wide.txt", 1)),
            ("[", ("gone.txt", 1)),
            ("g", ("app.py", 17)),
            ("ctrl+d", ("app.py", 20)),
            ("pagedown", ("app.py", 120)),
            ("{", ("app.py", 17)),
        ]
        for key, location in steps:
            await app.pilot.press(key)
            assert (key, app.view.location()) == (key, location)
            assert app.cursor_row
        await app.press("]", "]")
        assert "app.py › total" in app.rows[0]


async def test_context_opens_and_the_cursor_stays(code):
    async with viewing(code, size=(80, 40)) as app:
        await app.press("]", "]", "j")
        y = app.y_of("(120, fee")
        assert "step_110 " not in app.text
        await app.press("+")
        assert "step_110 " in app.text
        assert app.y_of("(120, fee") == y
        await app.press("z")
        assert "unchanged" not in app.text
        assert (app.y_of("(120, fee"), app.view.location()) == (y, ("app.py", 120))
        await app.press("z", "|", "|")
        assert "step_110 " not in app.text
        assert "(120, fee" in app.cursor_row


PLACES = [
    (mark("inside", "app.py", 120, 121), "step_120", ("app.py", 120)),
    (mark("outside", "app.py", 70, 71), "outside the diff", ("app.py", 70)),
    (mark("long", "app.py", 30, 10**12), "past the end", ("app.py", 30)),
    (mark("reversed", "app.py", 62, 60), "outside the diff", ("app.py", 60)),
    (mark("beyond", "app.py", 900), "past the end", ("app.py", 900)),
    (mark("deleted", "gone.txt", 2), "in a deleted file", ("gone.txt", 2)),
    (mark("untouched", "kept.txt", 30), "does not change", ("kept.txt", 30)),
    (mark("renamed", "from.txt", 9), "moved 9", ("to.txt", 9)),
    (mark("binary", "image.png", 3), "line 3", ("image.png", 3)),
    (mark("absent", "absent.c", 3), "no such text file", ("absent.c", 3)),
    (mark("file", "app.py"), "about the whole file", ("app.py", 17)),
    (mark("nowhere"), "names no file", None),
]


@pytest.mark.parametrize("size", [(40, 8), (80, 24), (200, 50)])
async def test_every_mark_can_be_revealed(code, size):
    async with viewing(code, [m for m, _, _ in PLACES], size) as app:
        for shown, remark, location in PLACES:
            app.view.reveal(shown.id)
            await app.settle()
            assert shown.title in app.text
            assert remark in " ".join(re.sub("[▌┃]", " ", app.text).split())
            assert app.view.location() == location
            assert {cell_len(row) for row in app.rows} == {size[0] - 1}


async def test_a_reveal_waits_for_the_code_and_the_view_does_not(code):
    slow = Slow(code)
    app = Viewer()
    async with app.run_test() as app.pilot:
        app.view.show(slow, [mark("a", "app.py", 70)])
        app.view.reveal("a")
        await app.pilot.press(*"j]}|+zvG")
        assert "Reading the diff" in app.text
        app.view.reveal("a")
        slow.go.set()
        await app.settle()
        assert "step_70 " in app.cursor_row


async def test_a_slow_diff_never_replaces_a_later_one(code):
    slow = Slow(code)
    async with viewing(None) as app:
        app.view.show(slow, [])
        await app.pilot.pause()
        app.view.show(None, [])
        slow.go.set()
        await app.settle()
        assert "no code" in app.text
        assert "app.py" not in app.text


async def test_a_hidden_view_shows_its_mark_when_it_appears(code):
    async with viewing(None) as app:
        app.view.display = False
        await app.settle()
        app.view.show(code, [mark("a", "app.py", 170)])
        app.view.reveal("a")
        await app.settle()
        app.view.display = True
        await app.settle()
        assert app.y_of("Title of a") == app.y_of("step_170 ") + 1


async def test_new_marks_keep_the_position(code):
    async with viewing(code, size=(80, 12)) as app:
        await app.press("]", "]", "j")
        y = app.y_of("(120, fee")
        app.view.show(code, [mark("a", "app.py", 60), mark("b", "app.py", 120, glyph="✓")])
        assert app.y_of("(120, fee") == y
        assert app.cursor_row.startswith("▌✓")


async def test_without_code_the_marks_are_listed_by_file():
    async with viewing(None, [mark("c"), mark("b", "b.py", 7, 9), mark("a", "a.py")]) as app:
        order = ["rbtui pr fetch", "a.py", "Title of a", "b.py", "lines 7–9", "Title of c"]
        assert sorted(order, key=app.y_of) == order
        await app.press(*"]}|+zlv", "G", "enter")
        assert app.chosen == ["c"]


async def test_a_diff_that_cannot_be_read_says_why():
    class Broken:
        def diff(self):
            raise RbtuiError("The mirror is damaged.", "Fetch it again.")

        diff_start = diff

    async with viewing(Broken(), [mark("a", "a.py", 1)]) as app:
        assert "The mirror is damaged. Fetch it again." in app.text
        assert "Title of a" in app.text


async def test_enter_goes_round_the_marks_on_a_line(code):
    async with viewing(code, [mark(id, "app.py", 20) for id in "abc"]) as app:
        await app.press("]", "enter", "j")
        assert app.cursor_row.startswith("▌●+")
        await app.press(*["enter"] * 4)
        assert app.chosen == ["a", "b", "c", "a"]


async def test_the_mouse_chooses_opens_drags_and_scrolls(code):
    async with viewing(code, [mark("a", "app.py", 22)], (80, 20)) as app:
        await app.pilot.click(offset=(1, app.y_of("step_22 ")))
        assert (app.chosen, app.view.location()) == (["a"], ("app.py", 22))
        await app.pilot.click(offset=(30, app.y_of("step_18 ")))
        assert (app.chosen, app.view.location()) == (["a"], ("app.py", 18))
        await app.pilot.click(offset=(30, app.y_of("16 unchanged lines")))
        assert "step_10 " in app.text
        app.view.scroll_to(y=20, animate=False)
        await app.press("j")
        assert "step_10 " not in app.text
        assert app.cursor_row


async def test_a_range_gives_lines_of_the_new_file(code):
    async with viewing(code) as app:
        await app.press("]", "k")
        assert app.view.selection() is None
        await app.press("v", "j", "j", "j", "v")
        assert app.view.selection() == ("app.py", 19, 21)
        await app.press("j")
        assert app.view.selection() is None
        await app.press("v", "G")
        assert app.view.selection() == ("app.py", 22, 123)
        await app.press("escape")
        assert app.view.selection() is None


async def test_search_is_literal_and_goes_round(code):
    async with viewing(code, size=(60, 10)) as app:
        assert app.view.search("0, BASE") == 0
        assert app.view.search(".*") == 0
        assert app.view.search("20 = add(") == 4
        seen = []
        for step in (1, 1, 1, 1, -1):
            app.view.next_match(step)
            seen.append(app.cursor_row.split(", ")[1].strip())
        assert seen == ["rate)", "base)", "fee)", "base)", "fee)"]


async def test_long_lines_wrap_or_scroll(code):
    async with viewing(code, size=(70, 20)) as app:
        await app.press("G")
        assert all(f"word{n} " in app.text.replace("\n", " \n") for n in range(40))
        await app.press("W")
        assert app.cursor_row.endswith("›")
        await app.press("l", "l")
        assert "word0" not in app.text
        app.view.search("word39")
        assert "word39" in app.cursor_row


async def test_hostile_text_stays_text(tmp_path):
    name = "[b]\x1b[2J\u202e.py"
    code = code_of(tmp_path, {}, {name: f"# {HOSTILE}\n"})
    marks = [mark("a", name, 1, glyph="\x1b", title=HOSTILE), mark("b", HOSTILE, title=HOSTILE)]
    async with viewing(code, marks, (120, 20)) as app:
        app.view.reveal("a")
        assert app.text.count(SHOWN) == 4
        assert "[b]␛[2J<U+202E>.py" in app.rows[0]
        assert all(row.isprintable() for row in app.rows)
        assert style_of(app, "# a[i]", "<U+202E>") != style_of(app, "# a[i]", "[/nope]")


async def test_tabs_and_wide_characters_keep_their_columns(tmp_path):
    text = 'a = "漢"\t\t# one\n\t\t\tb\t# two\ne\u0301 = "😀😀"\t\t# six\n' + "字" * 99 + "\n"
    async with viewing(code_of(tmp_path, {}, {"a.py": text}), size=(61, 20)) as app:

        def columns():
            return {cell_len(row.partition("#")[0]) for row in app.rows if "#" in row}

        (column,) = columns()
        assert app.text.count("字") == 99
        assert {cell_len(row) for row in app.rows} == {60}
        await app.press("W", "l")
        assert columns() == {column - 8}


async def test_line_ends_show_only_where_they_changed(tmp_path):
    before = {"dos.txt": "same\r\nold\r\n", "mixed.txt": "line\n", "open.txt": "last"}
    after = {"dos.txt": "same\r\nnew\r\n", "mixed.txt": "line\r\n", "open.txt": "last\n"}
    async with viewing(code_of(tmp_path, before, after)) as app:
        assert "+ line␍" in app.row_with("␍")
        assert "+ last" in app.row_with("only the final newline differs")


async def test_a_minified_line_and_a_parser_crash_leave_the_view_working(tmp_path):
    deep = "".join(" " * depth + "a:\n" for depth in range(600))
    minified = "var a=1;" * 250_000
    after = {"a.min.js": minified + "needle()", "deep.yaml": deep}
    async with viewing(code_of(tmp_path, {"a.min.js": minified}, after)) as app:
        assert "needle" not in app.text
        assert "1 + a:" in app.text
        assert app.view.search("needle") == 1
        assert "needle()" in app.cursor_row


async def test_keys_can_be_remapped(code):
    async with viewing(code) as app:
        app.set_keymap({"next_hunk": "x"})
        await app.press("]", "x")
        assert app.view.location() == ("app.py", 20)


async def test_code_can_be_shown_before_the_view_is_mounted(code):
    class Eager(Viewer):
        def compose(self):
            self.view.show(code, [mark("a", "app.py", 170)])
            self.view.reveal("a")
            yield self.view

    app = Eager()
    async with app.run_test() as app.pilot:
        await app.settle()
        assert "step_170 " in app.cursor_row


async def test_the_wheel_reaches_the_last_row_and_a_drag_makes_a_range(code):
    async with viewing(code, size=(60, 14)) as app:
        await app.pilot.mouse_down(offset=(20, app.y_of("step_17 ")))
        app.view.post_message(
            MouseMove(app.view, 20, app.y_of("step_19 "), 0, 2, 1, False, False, False)
        )
        await app.settle()
        assert app.view.selection() == ("app.py", 17, 19)
        for _ in range(25):
            app.view.post_message(MouseScrollDown(app.view, 5, 5, 0, 0, 0, False, False, False))
            await app.pilot.pause()
        await app.settle()
        assert "word39" in "".join(app.rows[-3:])


@pytest.mark.parametrize("size", [(3, 1), (12, 3), (40, 8), (170, 20)])
async def test_any_run_of_keys_leaves_the_cursor_in_view(code, size):
    chance = random.Random(size[0])
    marks = [m for m, _, _ in PLACES]
    async with viewing(code, marks, size) as app:
        for _ in range(200):
            action = chance.choice(DiffView.BINDINGS).action
            await app.view.run_action(action)
            if chance.random() < 0.2:
                app.view.set_marks(chance.sample(marks, chance.randint(0, 6)))
                app.view.reveal(chance.choice(marks).id)
            await asyncio.sleep(0)
            if chance.random() < 0.2:
                reused = app.strips
                app.view._drawn.clear()
                app.view._redraw()
                assert reused == app.strips, "a row drawn earlier is out of date"
            selection = app.view.selection()
            assert selection is None or 1 <= selection[1] <= selection[2]
            assert size[1] < 3 or any(row.startswith("▌") for row in app.rows), action


def test_a_long_diff_gives_its_start_before_the_rest(tmp_path):
    code = code_of(
        tmp_path,
        {"a.py": "old\n"},
        {"a.py": "new\n", "b.py": "total = price + tax\n" * 5000, "c.py": "y\n"},
    )
    start, whole = code.diff_start(), code.diff()
    assert [file.path for file in start] == ["a.py", "b.py"]
    assert start[0] == whole[0]
    (cut,) = start[1].hunks
    assert 100 < cut.new_count == len(cut.lines) < 5000
    assert cut.lines == whole[1].hunks[0].lines[: cut.new_count]


@pytest.mark.parametrize("padding", range(0, 60, 7))
def test_the_start_of_a_diff_can_end_anywhere(tmp_path, padding):
    after = {"a.js": "x" * (63_700 + padding * 4) + "\n", "b.js": "y" * 99_000 + "\n"}
    start = code_of(tmp_path, {"README": "old\n"}, {"README": "old\n"} | after).diff_start()
    assert start[0].path == "a.js"
    assert start[0].hunks[0].lines[0].text.startswith("x" * 60_000)


async def test_the_cursor_can_move_while_the_rest_of_a_long_diff_is_read(code):
    slow = Slow(code)
    slow.diff_start = lambda: code.diff()[:1]
    async with viewing(None) as app:
        app.view.show(slow, [])
        while "step_19 " not in app.text:
            await app.pilot.pause()
        await app.pilot.press("j", "j", "j")
        before = app.cursor_row
        slow.go.set()
        await app.settle()
        assert "step_" in before
        assert app.cursor_row == before
