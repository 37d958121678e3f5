"""Tasks and where they run, ablation, comparison, explanation and typed results."""
