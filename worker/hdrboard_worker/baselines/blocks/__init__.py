"""Parts that several methods share, in a file per family. None of them sees the whole image."""
