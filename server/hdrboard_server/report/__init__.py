"""The tables and figures of a challenge's paper, and an archive of its public site."""
