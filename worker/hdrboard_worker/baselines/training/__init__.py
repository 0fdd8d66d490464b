"""Fits a network to a split, or to pairs that it synthesizes from HDR footage."""
