"""Findings as the rows of a workbook, read."""

from rbtui.formats.common.format import BinaryFormat

FORMAT = BinaryFormat("workbook", "XLSX, ODS", lambda data, reading: False)
