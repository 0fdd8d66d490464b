"""A file per method. Each is a `Method`, and has a line in the registry."""
