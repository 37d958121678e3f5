"""The calls particular to each package. Both predict in single precision, as half would tie scores."""

import io
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from fewmark.settings.foundation import FoundationSettings


class Episode(NamedTuple):
    """The rows to fine-tune on and those that say when to stop, in the order of both packages' `fit`."""

    values: NDArray[Any]
    labels: NDArray[Any]
    validation_values: NDArray[Any]
    validation_labels: NDArray[Any]


@dataclass(frozen=True)
class Network:
    """`predictor` gives an unfitted classifier; `fine_tune` reads one weights file and writes another."""

    predictor: Callable[[Path, str, int], Any]
    fine_tune: Callable[[Path, Path, Episode, dict[str, Any]], None]


def tuning_options(settings: FoundationSettings, device: str, seed: int) -> dict[str, Any]:
    """Stopping goes by log loss: on a few validation rows AUC hardly moves, and tuning would be undone."""
    return {
        "epochs": settings.finetune_epochs,
        "learning_rate": settings.finetune_lr,
        "eval_metric": "log_loss",
        "device": device,
        "random_state": seed,
    }


def _tabpfn(weights: Path, device: str, seed: int) -> Any:
    import torch
    from tabpfn import TabPFNClassifier

    return TabPFNClassifier(
        model_path=weights,
        device=device,
        random_state=seed,
        inference_precision=torch.float32,
        ignore_pretraining_limits=True,
    )


def _tabicl(weights: Path, device: str, seed: int) -> Any:
    from tabicl import TabICLClassifier

    return TabICLClassifier(
        model_path=weights, allow_auto_download=False, device=device, random_state=seed, use_amp=False
    )


def _fine_tune_tabpfn(weights: Path, tuned: Path, episode: Episode, options: dict[str, Any]) -> None:
    from tabpfn.finetuning import FinetunedTabPFNClassifier
    from tabpfn.model_loading import resolve_model_version, save_tabpfn_model

    tuner = FinetunedTabPFNClassifier(
        model_version=resolve_model_version(weights),
        extra_classifier_kwargs={"model_path": weights},
        n_estimators_final_inference=2,
        **options,
    )
    # It draws a progress bar for every epoch, and has no switch for that.
    with redirect_stderr(io.StringIO()), _flat_cross_entropy():
        _fit_quietly(tuner, episode)
    save_tabpfn_model(tuner.finetuned_estimator_, tuned)


def _flat_cross_entropy() -> Any:
    """TabPFN's loss has an extra axis, for which CUDA has no deterministic kernel. Flat, it is the same."""
    import torch

    class Flatten(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            if function is torch.nn.functional.cross_entropy and args[0].ndim == 3:
                args = (args[0].transpose(1, 2).flatten(0, 1), args[1].flatten(), *args[2:])
            return function(*args, **(kwargs or {}))

    return Flatten()


def _fine_tune_tabicl(weights: Path, tuned: Path, episode: Episode, options: dict[str, Any]) -> None:
    import torch
    from tabicl import FinetunedTabICLClassifier

    # The tuner would report a lack of memory in this step as a fault of the validation rows.
    untuned = _tabicl(weights, options["device"], options["random_state"])
    untuned.fit(episode.values, episode.labels).predict_proba(episode.validation_values)
    del untuned
    # An epoch is one step here. Half precision skips steps while it finds its scale, and patience runs out.
    tuner = FinetunedTabICLClassifier(model_path=weights, allow_auto_download=False, amp=False, **options)
    _fit_quietly(tuner, episode)
    torch.save({"config": tuner.model_config_, "state_dict": tuner.model_.cpu().state_dict()}, tuned)


def _fit_quietly(tuner: Any, episode: Episode) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "`output_dir` is not set")
        warnings.filterwarnings("ignore", "Detected call of `lr_scheduler")  # after a skipped step
        tuner.fit(*episode)


NETWORKS = {"tabpfn": Network(_tabpfn, _fine_tune_tabpfn), "tabicl": Network(_tabicl, _fine_tune_tabicl)}
