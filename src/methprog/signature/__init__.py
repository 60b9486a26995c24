"""Recipe steps, resampling, training, the frozen model and prediction."""
