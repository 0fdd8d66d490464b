"""How much input is accepted. Each limit is checked before the memory it guards is spent."""

MAX_ARCHIVE_BYTES = 8_000_000_000
MAX_MEMBERS = 50_000
MAX_DIRECTORY_BYTES = 8_000_000  # a zip's table of contents, which is read whole
MAX_PIXELS = 40_000_000  # 8K UHD is 33 million
MAX_PNG_CHUNKS = 100_000
MAX_FRAME_CHANNELS = 8
MAX_LIST_BYTES = 5_000_000  # a split's scenes, or a sequence's exposures
MAX_NPY_BYTES = 4_000
MAX_README_BYTES = 64_000
MAX_LISTED_PROBLEMS = 1_000


def max_png_bytes(pixels: int) -> int:
    """Room for uncompressed 16-bit RGBA, its framing, and 4 MB of metadata."""
    return 9 * pixels + 4_000_000


def max_frame_bytes(pixels: int) -> int:
    """Room for uncompressed RGBA in float64, and 4 MB of metadata."""
    return 32 * pixels + 4_000_000


def format_bytes(count: int) -> str:
    for unit, size in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if count >= size:
            return f"{count / size:.1f}".removesuffix(".0") + f" {unit}"
    return f"{count} bytes"
