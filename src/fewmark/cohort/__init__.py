"""Files or arrays in, one validated cohort out; its splits; the scale of its values."""
