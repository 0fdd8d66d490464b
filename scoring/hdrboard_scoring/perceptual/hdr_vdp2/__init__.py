"""HDR-VDP 2.2.1, a module per stage of the visual model. `quality` joins them."""
