"""Each `draw_*` function that takes a `ResultView` returns one figure, or None if the figure does not apply."""
