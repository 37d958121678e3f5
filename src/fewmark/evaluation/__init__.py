"""Training every model under a plan, the further analyses, and the typed results."""
