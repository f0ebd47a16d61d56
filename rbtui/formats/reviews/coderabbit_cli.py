"""The output of CodeRabbit's command line, read."""

from rbtui.formats.common.format import RecordFormat, TextFormat

FORMAT = RecordFormat("CodeRabbit CLI", "CodeRabbit CLI events", lambda _: False, lambda *_: None)
TEXT_FORMAT = TextFormat("CodeRabbit CLI text", "CodeRabbit CLI text", lambda *_: False)
