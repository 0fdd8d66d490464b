"""The hdr-video protocol: linear frames, in a folder for each sequence."""
