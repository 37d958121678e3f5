"""Settings of the tabular foundation models."""

from dataclasses import dataclass

from fewmark.settings.declare import Count, Positive, PositiveCount, setting

FOUNDATION_MODELS = ("tabpfn", "tabpfn_ft", "tabicl", "tabicl_ft")


@dataclass(frozen=True, kw_only=True)
class FoundationSettings:
    gpu: bool = setting(
        False, "Add all four foundation models: TabPFN and TabICL, each with and without fine-tuning."
    )
    gpu_models: tuple[str, ...] = setting(
        (),
        "The foundation models to add, from tabpfn, tabpfn_ft, tabicl and tabicl_ft. Those that end in _ft "
        "are fine-tuned.",
    )
    tabpfn_weights: str = setting(
        "v2",
        "TabPFN's weights, as a checkpoint file or a version: v2, or the non-commercial v2.5, v2.6, v3, "
        "v3.5 or v3.5-fast.",
    )
    tabicl_weights: str = setting(
        "v2", "TabICL's weights, as a checkpoint file or a version: v2, v1.1 or v1."
    )
    device: str = setting(
        "auto", "The PyTorch device. With auto, it is a CUDA GPU if there is one, and otherwise the CPU."
    )
    finetune_epochs: PositiveCount = setting(50, "The largest number of epochs of fine-tuning.")
    finetune_lr: Positive = setting(1e-5, "The learning rate of fine-tuning.")
    max_gpu_features: Count = setting(
        150, "The largest number of features given to a foundation model. Give 0 for no limit."
    )
    shap: bool = setting(False, "Explain the foundation models too, with shapiq.")
    skip_gpu_joblib: bool = setting(False, "Do not save the fitted foundation models.")
    deterministic: bool = setting(True, "Use repeatable GPU operations, at some cost in speed.")
