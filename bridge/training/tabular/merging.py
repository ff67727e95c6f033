"""Merges the changes of parallel learners that each played one game from the same Q-table."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from bridge.training.tabular.table import ENTRY_FIELDS, QEntry, QTable, Row

_UNVISITED_ENTRY: QEntry = {"q": 0.0, "updates": 0}


def merge_changes(base: QTable, changes: Sequence[QTable], is_sample_average: bool) -> QTable:
    """Return one set of changes to `base`. The learners' generations ran concurrently, so they count once.

    Args:
        base: The table that every learner started from.
        changes: Each learner's changed entries.
        is_sample_average: Whether each value is the unweighted mean of its targets, so that pooling is exact.
            Otherwise a value becomes the mean of the learners' values, weighted by the number of updates that each
            added, which never leaves their range.
    """
    if len(changes) == 1:
        return changes[0]
    generation = max(table.generation for table in changes)
    merged = QTable(generation=generation, last=changes[0].last)
    versions_by_key: dict[tuple[int, int], list[QEntry]] = defaultdict(list)
    open_versions_by_key: dict[tuple[int, int], list[QEntry]] = defaultdict(list)
    for table in changes:
        for state, row in table.rows.items():
            merged.rows.setdefault(state, Row(action_count=row.action_count))
            for action, entry in row.entries.items():
                versions_by_key[state, action].append(entry)
                # A learner that is a generation behind has no statistics of the open generation.
                if table.generation == generation and "visits" in entry:
                    open_versions_by_key[state, action].append(entry)

    for (state, action), versions in versions_by_key.items():
        base_entry = base.rows[state].entries.get(action, _UNVISITED_ENTRY) if state in base.rows else _UNVISITED_ENTRY
        entry = _merge_values(base_entry, versions, is_sample_average)
        if open_versions := open_versions_by_key.get((state, action)):
            entry |= _merge_open_generation(base_entry if base.generation == generation else {}, open_versions)
        merged.rows[state].entries[action] = entry
    return merged


def _merge_values(base: QEntry, versions: list[QEntry], is_sample_average: bool) -> QEntry:
    """Merge the fields that outlast a generation."""
    added_updates = [entry["updates"] - base["updates"] for entry in versions]
    merged: QEntry = {"updates": base["updates"] + sum(added_updates)}
    if generations := max(entry.get("generations", 0) for entry in versions):
        merged["generations"] = generations
    if "weight" in versions[0]:  # weighted means of targets, which pool exactly too
        total_weight = sum(entry["weight"] for entry in versions) - (len(versions) - 1) * base.get("weight", 0)
        return {"q": _pool_means("q", "weight", base, versions), **merged, "weight": total_weight}
    if is_sample_average:
        return {"q": _pool_means("q", "updates", base, versions), **merged}
    weights = added_updates if any(added_updates) else [1] * len(versions)
    for field in ("q", "previous"):
        if any(field in entry for entry in versions):
            q_values = (entry.get(field, entry["q"]) for entry in versions)
            merged[field] = sum(weight * value for weight, value in zip(weights, q_values, strict=True)) / sum(weights)
    for field in sorted({field for entry in versions for field in entry} - set(ENTRY_FIELDS)):  # the update rule's own
        values_and_weights = [
            (entry[field], weight) for entry, weight in zip(versions, weights, strict=True) if field in entry
        ]
        values, field_weights = zip(*values_and_weights, strict=True)
        merged[field] = fmean(values, field_weights if any(field_weights) else None)
    return merged


def _merge_open_generation(base: QEntry, versions: list[QEntry]) -> QEntry:
    """Merge the statistics of the generation that has not ended yet."""
    base_visits = base.get("visits", 0)
    merged: QEntry = {"visits": base_visits + sum(entry["visits"] - base_visits for entry in versions)}
    for field in ("target", "previous_target"):
        if field in versions[0]:
            merged[field] = _pool_means(field, "visits", base, versions)
    if "upcoming" in versions[0]:
        merged["upcoming"] = sum(entry["upcoming"] for entry in versions) / len(versions)
    return merged


def _pool_means(mean_field: str, count_field: str, base: QEntry, versions: list[QEntry]) -> float:
    """Return the mean of all samples. Each version includes those of `base`, which must count only once."""
    duplicate_count = (len(versions) - 1) * base.get(count_field, 0)
    total = sum(entry[mean_field] * entry[count_field] for entry in versions)
    count = sum(entry[count_field] for entry in versions)
    return (total - duplicate_count * base.get(mean_field, 0)) / (count - duplicate_count)
