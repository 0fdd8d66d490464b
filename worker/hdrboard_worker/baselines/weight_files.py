"""Our safetensors files, which say how they were made, and other people's PyTorch checkpoints."""

import json
from collections.abc import Mapping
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


def load_weights(method: Method, baseline: Baseline, path: Path) -> None:
    with blaming(str(path)):
        if not path.is_file():
            raise BadFile("does not exist. Check the path.")
        found = {
            method.own_name(key.removeprefix("module.")): tensor
            for key, tensor in _read_tensors(path).items()
        }
        wanted = method.state_dict()
        misfits = wanted.keys() ^ found.keys() or {
            key for key in wanted if wanted[key].shape != found[key].shape
        }
        if misfits:
            raise BadFile(
                f"holds the weights of another network than {baseline.name}: {len(misfits)} "
                f"tensor(s), such as {printable(min(misfits))}, are missing, extra or misshapen."
            )
        if not all(tensor.isfinite().all() for tensor in found.values()):
            raise BadFile("holds NaN or infinite weights, as after training that diverged.")
    method.load_state_dict(found)


def _read_tensors(path: Path) -> dict[str, Tensor]:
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
