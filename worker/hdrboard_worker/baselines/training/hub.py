"""Finds pretrained weights: in a file, or by their name on the Hugging Face hub."""

import os
import re
from http.client import HTTPException
from pathlib import Path

import torch

from hdrboard_scoring.problems import InvalidInput, printable

_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_FILE_SUFFIXES = (".safetensors", ".pth", ".pt", ".bin")  # a mistyped path is not sent to the hub


def find_weights(file_or_name: str) -> Path:
    """A name is downloaded once, into PyTorch's cache."""
    path = Path(file_or_name)
    if not _NAME.fullmatch(file_or_name) or path.suffix.lower() in _FILE_SUFFIXES or path.exists():
        return path
    cached = Path(torch.hub.get_dir(), "hdrboard", f"{file_or_name}.safetensors")
    if not cached.exists():
        hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
        try:
            cached.parent.mkdir(parents=True, exist_ok=True)
            address = f"{hub}/{file_or_name}/resolve/main/model.safetensors"
            torch.hub.download_url_to_file(address, str(cached), progress=False)
        except (OSError, HTTPException, ValueError) as error:
            raise InvalidInput(
                f"{file_or_name}: is no file, and {hub} did not give it ({printable(str(error))}). "
                "Download the weights yourself, and give their file."
            ) from None
    return cached
