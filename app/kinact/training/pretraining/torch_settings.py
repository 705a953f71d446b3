"""PyTorch's process-wide settings during pre-training."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def configure_torch() -> Iterator[None]:
    """Use one thread, and flush subnormal numbers, which are slow, to zero for the duration only."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
