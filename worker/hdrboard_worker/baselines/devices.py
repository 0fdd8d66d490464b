from collections.abc import Iterator
from contextlib import contextmanager

import torch

from hdrboard_scoring.problems import InvalidInput, printable

_CPU_MEMORY = 4_000_000_000


def choose_device(name: str | None = None) -> torch.device:
    """By default CUDA where it is present, and the CPU otherwise."""
    cuda = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    choices = ["cuda", *cuda, "cpu"] if torch.cuda.is_available() else ["cpu"]
    if name is not None and name.lower() not in choices:
        raise InvalidInput(
            f"Torch sees no device “{printable(name)}” here. Choose from {', '.join(choices)}."
        )
    device = torch.device((name or choices[0]).lower())
    if device.index is not None:
        torch.cuda.set_device(device)  # or pinning memory would take some of the first GPU too
    return device


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"CPU, {torch.get_num_threads()} thread{'s' * (torch.get_num_threads() > 1)}"


def working_memory(device: torch.device) -> int:
    """The bytes that inference may take by default."""
    if device.type == "cuda":
        return int(0.8 * torch.cuda.mem_get_info(device)[0])
    return _CPU_MEMORY


@contextmanager
def explaining_memory(remedy: str) -> Iterator[None]:
    """Afterwards, a GPU's memory goes back to other programs while this one idles."""
    try:
        yield
    except torch.OutOfMemoryError:
        raise InvalidInput(f"The GPU has too little free memory. {remedy}") from None
    finally:
        torch.cuda.empty_cache()
