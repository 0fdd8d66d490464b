"""Finds pretrained weights: in a file, or by their name on the Hugging Face hub."""

import re
from pathlib import Path

import huggingface_hub

from hdrboard_scoring.problems import InvalidInput, printable

_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_FILE_SUFFIXES = (".safetensors", ".pth", ".pt", ".bin")  # a mistyped path is not sent to the hub


def find_weights(file_or_name: str) -> Path:
    """A name is downloaded once, into the hub's cache."""
    path = Path(file_or_name)
    if not _NAME.fullmatch(file_or_name) or path.suffix.lower() in _FILE_SUFFIXES or path.exists():
        return path
    try:
        return Path(huggingface_hub.hf_hub_download(file_or_name, "model.safetensors"))
    except (OSError, ValueError, huggingface_hub.errors.EntryNotFoundError) as error:
        cause = printable(str(error).partition("\n")[0].partition(". ")[0])
        raise InvalidInput(
            f"{file_or_name}: is no file, and Hugging Face did not give it ({cause}). "
            "Download the weights yourself, and give their file."
        ) from None
