"""Controls PyTorch's threads during a training that runs its own."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def use_one_torch_thread() -> Iterator[None]:
    """Turn off PyTorch's intra-op threads. Small layers gain little from them, and they spin on every core."""
    previous_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(previous_count)
