"""The shap package, which is slow to import."""

import warnings

# Its plots, which are never drawn here, use what matplotlib deprecates.
with warnings.catch_warnings(action="ignore"):
    from shap import TreeExplainer as TreeExplainer
