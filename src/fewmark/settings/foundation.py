"""Settings of the tabular foundation models."""

from dataclasses import dataclass

from fewmark.settings.declare import Count, Positive, PositiveCount, setting

FOUNDATION_MODELS = ("tabpfn", "tabpfn_ft", "tabicl", "tabicl_ft")


@dataclass(frozen=True, kw_only=True)
class FoundationSettings:
    gpu: bool = setting(False, "Add all four foundation models.")
    gpu_models: tuple[str, ...] = setting(
        (), "Foundation models to add: tabpfn, tabpfn_ft, tabicl, tabicl_ft."
    )
    tabpfn_weights: str = setting(
        "v2", "TabPFN checkpoint file, or version: v2, or the non-commercial v2.5, v2.6, v3, v3.5, v3.5-fast."
    )
    tabicl_weights: str = setting("v2", "TabICL checkpoint file, or version: v2, v1.1, v1.")
    device: str = setting("auto", "Torch device; CUDA where present, else the CPU.")
    finetune_epochs: PositiveCount = setting(50, "Most epochs of fine-tuning.")
    finetune_lr: Positive = setting(1e-5, "Learning rate of fine-tuning.")
    max_gpu_features: Count = setting(150, "Most features given to a foundation model; 0 for no limit.")
    shap: bool = setting(False, "Explain the foundation models too, with shapiq.")
    skip_gpu_joblib: bool = setting(False, "Do not save the fitted foundation models.")
    deterministic: bool = setting(True, "Use repeatable GPU operations, at some cost in speed.")
