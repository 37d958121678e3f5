import dataclasses
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from fewmark import FewmarkError
from fewmark.models.foundation import FoundationClassifier, check_available
from fewmark.settings.foundation import FOUNDATION_MODELS, FoundationSettings

pytestmark = [pytest.mark.foundation, pytest.mark.usefixtures("options")]
FAMILIES = ["tabpfn", "tabicl"]


@pytest.fixture
def hub_cache(tmp_path, monkeypatch):
    """An empty cache of the hub, which these tests never reach."""
    from huggingface_hub import constants

    assert constants.HF_HUB_OFFLINE
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    return tmp_path


def with_weights(settings, family, weights):
    return dataclasses.replace(settings, **{f"{family}_weights": str(weights)})


@pytest.mark.parametrize("name", FOUNDATION_MODELS)
def test_sound_weights_pass_the_early_check_without_telemetry(name, settings, monkeypatch):
    monkeypatch.delenv("HF_HUB_DISABLE_TELEMETRY", raising=False)
    check_available(name, settings)
    assert os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1"


@pytest.mark.parametrize(
    ("family", "repository", "file"),
    [
        ("tabpfn", "Prior-Labs--TabPFN-v2-clf", "tabpfn-v2-classifier-finetuned-zk73skhh.ckpt"),
        ("tabicl", "jingang--TabICL", "tabicl-classifier-v2-20260212.ckpt"),
    ],
)
def test_default_weights_come_from_the_hubs_cache(family, repository, file, hub_cache, settings, cohort):
    with pytest.raises(FewmarkError, match=f"Cannot get {file} .* give it to --{family}-weights"):
        check_available(family, FoundationSettings())
    folder, revision = hub_cache / f"models--{repository}", "0" * 40
    (folder / "snapshots" / revision).mkdir(parents=True)
    (folder / "refs").mkdir()
    (folder / "refs" / "main").write_text(revision)
    shutil.copy(getattr(settings, f"{family}_weights"), folder / "snapshots" / revision / file)
    by_name, by_file = (FoundationClassifier(family, given).fit(*cohort) for given in (None, settings))
    np.testing.assert_array_equal(by_name.predict_proba(cohort[0]), by_file.predict_proba(cohort[0]))


def test_later_tabpfn_versions_need_their_licence_accepted(hub_cache, caplog, monkeypatch):
    from tabpfn import browser_auth

    monkeypatch.setenv("TABPFN_NO_BROWSER", "")
    monkeypatch.delenv("TABPFN_NO_BROWSER")
    monkeypatch.setattr(browser_auth, "_get_license_name", lambda repository: f"licence of {repository}")
    monkeypatch.setattr(browser_auth, "get_cached_token", lambda: None)
    monkeypatch.setattr(browser_auth, "try_browser_login", lambda *_, **__: pytest.fail("a browser opened"))
    with pytest.raises(FewmarkError, match=r"accepted at https://ux\.priorlabs\.ai.*TABPFN_TOKEN"):
        check_available("tabpfn", FoundationSettings(tabpfn_weights="v3.5"))
    monkeypatch.setattr(browser_auth, "_accepted_repos", {"tabpfn_3_5"})
    with pytest.raises(FewmarkError, match="accept its terms there too and run `hf auth login`"):
        check_available("tabpfn", FoundationSettings(tabpfn_weights="v3.5"))
    assert "non-commercial licence" in caplog.text


@pytest.mark.parametrize("family", FAMILIES)
def test_a_missing_file_is_not_downloaded(family, settings, tmp_path):
    with pytest.raises(FewmarkError, match="is neither a file nor a version"):
        check_available(family, with_weights(settings, family, tmp_path / "absent.ckpt"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("defect", ["empty", "web page", "cut short", "other network"])
def test_a_file_that_is_no_checkpoint_is_named(family, defect, settings, tmp_path):
    own, other = sorted(FAMILIES, key=lambda name: name != family)
    contents = {
        "empty": b"",
        "web page": b"<html>Sign in</html>",
        "cut short": Path(getattr(settings, f"{own}_weights")).read_bytes()[:5000],
        "other network": Path(getattr(settings, f"{other}_weights")).read_bytes(),
    }
    (tmp_path / "bad.ckpt").write_bytes(contents[defect])
    with pytest.raises(FewmarkError, match=rf"bad\.ckpt cannot be loaded as a {family} classifier"):
        check_available(family, with_weights(settings, family, tmp_path / "bad.ckpt"))


@pytest.mark.parametrize("device", ["cuda:63", "gpu"])
def test_an_absent_device_is_refused(device, settings):
    with pytest.raises(FewmarkError, match=f"--device '{device}' cannot be used"):
        check_available("tabicl", dataclasses.replace(settings, device=device))


def test_a_network_too_large_for_memory_is_reported(settings, cohort, tmp_path):
    import torch

    checkpoint = torch.load(settings.tabicl_weights)
    checkpoint["config"]["col_num_inds"] = 2**54
    torch.save(checkpoint, tmp_path / "vast.ckpt")
    with pytest.raises(FewmarkError, match="Out of memory: lower --max-gpu-features"):
        FoundationClassifier("tabicl", with_weights(settings, "tabicl", tmp_path / "vast.ckpt")).fit(*cohort)


def test_a_full_device_is_reported():
    import torch

    from fewmark.models.foundation.runtime import resolve_device, torch_session

    device = resolve_device("auto")
    with pytest.raises(FewmarkError, match="Out of memory"), torch_session(0, device, deterministic=False):
        torch.empty(2**56, device=device)


def test_broken_weights_never_become_a_probability(settings, cohort, tmp_path):
    import torch

    checkpoint = torch.load(settings.tabicl_weights)
    for weights in checkpoint["state_dict"].values():
        weights.fill_(np.nan)
    torch.save(checkpoint, tmp_path / "nan.ckpt")
    model = FoundationClassifier("tabicl", with_weights(settings, "tabicl", tmp_path / "nan.ckpt"))
    with pytest.raises(FewmarkError, match="not numbers"):
        model.fit(*cohort).predict_proba(cohort[0])


@pytest.mark.parametrize("name", ["tabpfn_ft", "tabicl_ft"])
def test_fine_tuning_needs_three_subjects_of_each_class(name, settings, cohort):
    values, subjects = cohort[0][:12], np.arange(12)
    assert len(FoundationClassifier(name, settings).fit(values, subjects < 3, subjects).validation_rows_) == 4
    with pytest.raises(FewmarkError, match=r"at least 3 subjects of each class.*one class has 2"):
        FoundationClassifier(name, settings).fit(values, subjects < 4, subjects // 2)
