"""Metrics that model what a viewer sees, as pure functions of two arrays."""
