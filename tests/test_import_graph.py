from graphlib import TopologicalSorter

import grimp


def test_no_import_cycle_even_for_types_or_inside_functions():
    graph = grimp.build_graph("rbtui", exclude_type_checking_imports=False, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    ordered = list(TopologicalSorter(imports).static_order())  # a CycleError names the modules
    assert ordered.index("rbtui.tui.pages.page") < ordered.index("rbtui.tui.app")
