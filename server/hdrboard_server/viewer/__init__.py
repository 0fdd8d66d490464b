"""Shows organizers the entries beside the ground truth. An error map would give that away."""
