"""Results beside their ground truth, in a browser. The server and `score --html` share it."""
