"""`make bench`: each measurement beside its baseline, in one run. Keep the machine idle meanwhile."""

CELL_SEPARATOR = "\t"


def print_cell(label: str, text: str) -> None:
    """Print one cell of the table's row `label`, for `__main__` to collect."""
    print(label, text, sep=CELL_SEPARATOR, flush=True)


def print_row(label: str, value: float, unit: str, baseline: float | None = None) -> None:
    """Print one measurement, with its ratio to `baseline` if that is given."""
    decimals = 0 if value >= 100 else 1
    ratio = f" ({value / baseline:,.1f}x)" if baseline else ""
    print_cell(label, f"{value:,.{decimals}f} {unit}{ratio}")
