from rbtui.core.scoring.counts import COUNTED_ROLES
from rbtui.core.scoring.metric_specs import METRICS, STORED_COLUMNS
from rbtui.core.scoring.metrics import COLUMNS, RATIOS


def test_the_stored_columns_are_the_figures_in_the_table(workspace):
    sql = "SELECT name FROM pragma_table_info('score_snapshots') WHERE type = 'REAL'"
    assert tuple(workspace.store.connection.column(sql)) == STORED_COLUMNS
    assert set(STORED_COLUMNS) <= set(COLUMNS)


def test_no_two_metrics_share_a_key():
    assert len({metric.key for metric in METRICS}) == len(METRICS)


def test_each_ratio_s_total_is_the_sum_of_its_parts():
    for key, counts in RATIOS.items():
        good, bad, total = (COUNTED_ROLES[name] for name in counts)
        assert (good & bad, good | bad) == (0, total), key
