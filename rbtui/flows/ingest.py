"""Every import. Each reads and checks first, then stores in one transaction."""

from rbtui.flows.ingest_bench import import_bench
from rbtui.flows.ingest_files import Source
from rbtui.flows.ingest_findings import import_findings
from rbtui.flows.ingest_golden import import_golden
from rbtui.flows.ingest_judgments import import_judgments

__all__ = ["Source", "import_bench", "import_findings", "import_golden", "import_judgments"]
