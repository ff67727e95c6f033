from bridge.training.tabular.merging import merge_changes
from bridge.training.tabular.table import QTable, Row


def create_table(generation, **entry):
    """Return a table with one entry."""
    return QTable(generation=generation, rows={1: Row(action_count=1, entries={1: entry})})


def test_sample_averages_count_each_target_once():
    base = create_table(0, q=2, updates=2)  # targets 1 and 3
    changes = [create_table(1, q=4, updates=3), create_table(1, q=1, updates=4)]  # add 8; add 0 and 0
    assert merge_changes(base, changes, is_sample_average=True) == create_table(1, q=12 / 5, updates=5)


def test_targets_of_open_generation_are_pooled():
    base = create_table(3, q=0, updates=10, visits=2, target=1, previous_target=1)
    changes = [create_table(3, q=0, updates=12, visits=4, target=target, previous_target=1) for target in (2, 3)]
    expected = create_table(3, q=0, updates=14, visits=6, target=3, previous_target=1)
    assert merge_changes(base, changes, is_sample_average=False) == expected


def test_values_are_weighted_by_updates_and_targets_of_earlier_generation_are_dropped():
    base = create_table(3, q=0, updates=10, visits=2, target=1, previous_target=1)
    changes = [
        create_table(3, q=0, updates=12, visits=4, target=2, previous_target=1),
        create_table(4, q=4, previous=0, updates=16),
    ]
    assert merge_changes(base, changes, is_sample_average=False) == create_table(4, q=3, previous=0, updates=18)
