"""The reference rows of boards: which baselines run on which data, and how they did."""
