"""Files in, one validated cohort out; splits; scales; filling gaps."""
