"""Builds the splits of a challenge from footage, and checks finished ones."""
