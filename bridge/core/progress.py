"""Progress output on stderr: a bar on a terminal, and log lines elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

ProgressCallback = Callable[[float, str], None]  # takes the completed amount, in the unit of `total`, and a status

LOG_INTERVAL_SECONDS = 5.0
REFRESH_INTERVAL_SECONDS = 0.1


@contextmanager
def open_progress_bar(title: str, total: float, enabled: bool) -> Iterator[ProgressCallback]:
    """Yield a callback that shows the progress toward `total`, or that does nothing if not `enabled`."""
    if not enabled:
        yield lambda completed, status: None
    elif sys.stderr.isatty():
        with _open_terminal_bar(title, total) as update_bar:
            yield _throttle_callback(update_bar, total, REFRESH_INTERVAL_SECONDS)
    else:
        yield _throttle_callback(partial(_log_progress, title, total), total, LOG_INTERVAL_SECONDS)


@contextmanager
def _open_terminal_bar(title: str, total: float) -> Iterator[ProgressCallback]:
    from rich.console import Console  # slow to import
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    # No refresh thread and no redirection: workers are forked while the bar is displayed.
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[status]}", markup=False),
        console=Console(stderr=True),
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(title, total=total, status="")
        yield lambda completed, status: bar.update(task, completed=completed, status=status, refresh=True)


def _log_progress(title: str, total: float, completed: float, status: str) -> None:
    print(f"{title}: {min(completed / total, 1):.0%} {status}", file=sys.stderr, flush=True)


def _throttle_callback(callback: ProgressCallback, total: float, interval_seconds: float) -> ProgressCallback:
    """Return a callback that forwards at most one call per interval, and always the first that reaches `total`."""
    next_call_time = 0.0
    was_complete = False

    def forward_if_due(completed: float, status: str) -> None:
        nonlocal next_call_time, was_complete
        is_complete = completed >= total
        if time.monotonic() >= next_call_time or (is_complete and not was_complete):
            next_call_time = time.monotonic() + interval_seconds
            was_complete = is_complete
            callback(completed, status)

    return forward_if_due
