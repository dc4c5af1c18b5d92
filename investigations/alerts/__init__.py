"""Working one alert: assigning it, reading its evidence, giving a verdict and undoing it."""
