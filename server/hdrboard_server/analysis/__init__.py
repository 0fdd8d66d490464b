"""What organizers learn from per-image scores: uncertainty, likely copies and leaks."""
