"""Every import. Each reads and checks first, then stores in one transaction."""

from rbtui.flows.imports.bench import import_bench
from rbtui.flows.imports.files import Source
from rbtui.flows.imports.findings import import_findings
from rbtui.flows.imports.golden import import_golden
from rbtui.flows.imports.judgments import import_judgments

__all__ = ["Source", "import_bench", "import_findings", "import_golden", "import_judgments"]
