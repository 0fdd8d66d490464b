"""Our safetensors files, which say how they were made, and other people's PyTorch checkpoints."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from hdrboard_scoring.baselines import Baseline
from hdrboard_scoring.packing import replacing
from hdrboard_scoring.problems import BadFile, blaming, printable
from hdrboard_worker.baselines.method import Method

_WRAPPERS = ("state_dict", "params", "model")  # under which trainers commonly keep the tensors


def save_weights(
    method: Method, baseline: Baseline, path: Path, record: Mapping[str, object]
) -> None:
    """Each item of `record` becomes JSON in the file's metadata."""
    tensors = {key: tensor.cpu().contiguous() for key, tensor in method.state_dict().items()}
    metadata = {key: json.dumps(value) for key, value in record.items()}
    with replacing(path) as partial:
        partial.write_bytes(save(tensors, metadata | {"baseline": baseline.name}))


def load_weights(candidates: Iterable[Method], baseline: Baseline, path: Path) -> Method:
    """The first of `candidates` that the tensors fit. So a plain state dict tells its size too."""
    with blaming(str(path)):
        tensors, near_misses = read_tensors(path), []
        for method in candidates:
            found = {method.own_name(key.removeprefix("module.")): tensors[key] for key in tensors}
            if not (misfits := misfits_between(method.state_dict(), found)):
                method.load_state_dict(found)
                return method
            near_misses.append(misfits)
        misfits = min(near_misses, key=len)
        raise BadFile(
            f"holds the weights of another network than {baseline.name}: {len(misfits)} "
            f"tensor(s), such as {printable(min(misfits))}, are missing, extra or misshapen."
        )


def misfits_between(wanted: Mapping[str, Tensor], found: Mapping[str, Tensor]) -> set[str]:
    misshapen = {key for key in wanted.keys() & found if wanted[key].shape != found[key].shape}
    return misshapen | (wanted.keys() ^ found.keys())


def read_tensors(path: Path) -> dict[str, Tensor]:
    if not path.is_file():
        raise BadFile("does not exist. Check the path.")
    tensors = _decode(path)
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise BadFile("holds NaN or infinite weights, as after training that diverged.")
    return tensors


def _decode(path: Path) -> dict[str, Tensor]:
    with path.open("rb") as file:
        is_safetensors = file.read(9).endswith(b"{")  # a length of 8 bytes, then JSON
    try:
        if is_safetensors:
            with safe_open(path, "pt") as tensors:
                return {key: tensors.get_tensor(key) for key in tensors.keys()}  # noqa: SIM118
        with path.open("rb") as file:
            state = torch.load(file, map_location="cpu", weights_only=True)
        state = next((state[key] for key in _WRAPPERS if key in state), state)
        return {str(key): tensor.detach() for key, tensor in state.items()}
    except Exception:  # unpickling a damaged file can raise anything
        raise BadFile(
            "is damaged, or is neither safetensors nor a PyTorch state dict of plain tensors. "
            "Other pickled objects are never loaded, since they could run code."
        ) from None
