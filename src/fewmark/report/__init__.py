"""Results in, figures and one HTML file out. Nothing here computes a statistic."""
