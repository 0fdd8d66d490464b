"""Reference methods in PyTorch, with one trainer and one inference engine for all of them."""
