"""Makes challenge and training data: HDR footage, seen through a model of a noisy sensor."""
