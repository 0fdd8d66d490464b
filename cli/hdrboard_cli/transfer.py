"""Uploads and downloads that go on from where they stopped, in this run or a later one."""

from base64 import b64encode
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from hdrboard_cli.client import Client, persistently
from hdrboard_cli.output import Failure
from hdrboard_scoring.packing import digest_of
from hdrboard_scoring.parallel import Progress

_TUS = {"Tus-Resumable": "1.0.0"}
_PIECE_BYTES = 32 << 20
_READ_BYTES = 1 << 20


def upload(client: Client, board_path: str, archive: Path, progress: Progress) -> int:
    """Send a zip by tus, and return the id of its submission."""
    size = archive.stat().st_size
    sha256 = digest_of(archive)
    for earlier in client.get(f"{board_path}/submissions")["items"]:
        if earlier["sha256"] == sha256 and earlier["status"] in ("queued", "running"):
            return int(earlier["id"])  # a run that was interrupted while it waited
    url = _find_or_begin(client, f"{board_path}/uploads", archive.name, size, sha256)

    def send_piece() -> int:
        """The submission's id once the upload is whole, and 0 until then."""
        state = client.request("HEAD", url, headers=_TUS).headers
        if (offset := int(state["Upload-Offset"])) < size:
            end = min(offset + _PIECE_BYTES, size)
            headers = _TUS | {
                "Upload-Offset": str(offset),
                "Content-Length": str(end - offset),
                "Content-Type": "application/offset+octet-stream",
            }
            content = _read(archive, offset, end, lambda sent: progress(sent, size))
            state = client.request("PATCH", url, headers=headers, content=content).headers
        return int(state.get("Hdrboard-Submission", 0))

    while not (submission_id := persistently(send_piece)):
        pass
    return submission_id


def download(client: Client, offer: dict[str, Any], folder: Path, progress: Progress) -> Path:
    """Fetch one of the server's listed downloads, unless it is already there, and verify it."""
    target = folder / Path(offer["file_name"]).name
    if target.exists() and digest_of(target) == offer["sha256"]:
        return target
    partial = target.with_name(f"{target.name}.{int(offer['sha256'][:8], 16):08x}.partial")

    def fetch_rest() -> None:
        with partial.open("ab") as file:
            if file.tell() >= offer["size"]:
                return
            with client.stream(
                "GET", offer["path"], headers={"Range": f"bytes={file.tell()}-"}
            ) as response:
                for data in response.iter_bytes():
                    file.write(data)
                    progress(file.tell(), offer["size"])

    try:
        persistently(fetch_rest)
    finally:
        if partial.exists() and not partial.stat().st_size:  # as after a refusal
            partial.unlink()
    if digest_of(partial) != offer["sha256"]:
        partial.unlink()
        raise Failure(f"{target.name} arrived damaged. Run the command again.")
    return partial.replace(target)


def _find_or_begin(client: Client, uploads_path: str, name: str, size: int, sha256: str) -> str:
    metadata = {"filename": name, "fingerprint": sha256}
    for unfinished in client.get(uploads_path):
        if unfinished["fingerprint"] == sha256:
            return f"/uploads/{unfinished['id']}"
    pairs = (
        f"{key} {b64encode(value.encode(errors='replace')).decode()}"
        for key, value in metadata.items()
    )
    headers = _TUS | {"Upload-Length": str(size), "Upload-Metadata": ",".join(pairs)}
    return client.request("POST", uploads_path, headers=headers).headers["Location"]


def _read(path: Path, start: int, end: int, report: Callable[[int], object]) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(start)
        while data := file.read(min(_READ_BYTES, end - file.tell())):
            yield data
            report(file.tell())
