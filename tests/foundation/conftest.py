"""Tiny checkpoints with random weights, for the real packages. torch is imported only by fixtures."""

import os
import warnings

import numpy as np
import pytest

from fewmark.settings.foundation import FoundationSettings

os.environ["HF_HUB_OFFLINE"] = "1"

TABPFN = {
    **{"max_num_classes": 10, "num_buckets": 100, "emsize": 32},
    **{"nhead": 2, "nlayers": 1, "features_per_group": 2},
}
TABICL = {
    **{"max_classes": 10, "embed_dim": 16, "col_num_blocks": 1, "col_nhead": 2, "col_num_inds": 4},
    **{"row_num_blocks": 1, "row_nhead": 2, "row_num_cls": 2, "icl_num_blocks": 1, "icl_nhead": 2},
}


def save_shaken(network, noise, path, **entries):
    """Both networks start with layers of zeros, which would give every sample the same answer. The noise
    also makes them confidently wrong, which leaves fine-tuning something to mend."""
    import torch

    generator = torch.Generator().manual_seed(0)
    for weights in network.parameters():
        weights.data += noise * torch.randn(weights.shape, generator=generator)
    torch.save({"state_dict": network.state_dict(), **entries}, path)
    return str(path)


@pytest.fixture(scope="session")
def options(tmp_path_factory):
    """The settings that choose the tiny networks, and tune them briefly but visibly."""
    with warnings.catch_warnings(action="ignore"):  # These warn about one another as they are imported.
        import torch._dynamo
        from transformers import get_constant_schedule  # noqa: F401
    from tabicl._model.tabicl import TabICL
    from tabpfn.architectures import ARCHITECTURES

    folder = tmp_path_factory.mktemp("weights")
    torch.manual_seed(0)
    architecture = ARCHITECTURES["tabpfn_v2"]
    tabpfn = architecture.get_architecture(architecture.parse_config(TABPFN)[0])
    return {
        "tabpfn_weights": save_shaken(
            tabpfn, 0.15, folder / "tabpfn.ckpt", config=TABPFN, architecture_name="tabpfn_v2"
        ),
        "tabicl_weights": save_shaken(TabICL(**TABICL), 0.3, folder / "tabicl.ckpt", config=TABICL),
        "finetune_epochs": 12,
        "finetune_lr": 1e-2,
    }


@pytest.fixture(scope="session")
def settings(options):
    return FoundationSettings(**options)


@pytest.fixture(scope="session")
def cohort():
    """30 subjects with two samples each; the first two of six features carry the label."""
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(30), 2)
    labels = (subjects % 3 == 0).astype(int)
    values = rng.normal(size=(60, 6)) + 2.5 * np.outer(labels, [1, -1, 0, 0, 0, 0])
    return values, labels, subjects
