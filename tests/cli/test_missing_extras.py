"""A missing extra is reported with a command that installs it, in Python and on the command line."""

import shlex
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest

from fewmark import FewmarkError, errors, evaluate, read_table

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
RUN = ("run", "counts.tsv", "--samples", "samples.tsv", "--folds", "2")
# The name of a file, its first bytes, and the package that reads it.
FILES = [
    ("table.biom", b'{"format": "Biological Observation Matrix 1.0.0"}', "biom"),
    ("table.h5ad", b"\x89HDF\r\n\x1a\n" + bytes(100), "h5py"),
    ("table.adat", b"!Checksum\t0\n^HEADER\n^COL_DATA\n^ROW_DATA\n^TABLE_BEGIN\n", "somadata"),
]


@pytest.fixture
def hide(monkeypatch):
    def hide_package(package):
        for module in [package, *(name for name in sys.modules if name.startswith(f"{package}."))]:
            monkeypatch.setitem(sys.modules, module, None)

    return hide_package


def command_in(message):
    return shlex.split(str(message).split("Install it with: ")[1].splitlines()[0])


def assert_installs(extra, message):
    command = command_in(message)
    assert command[:4] == [sys.executable, "-m", "pip", "install"]
    assert sorted(command[4:]) == sorted(PROJECT["optional-dependencies"][extra])


@pytest.mark.parametrize("extra", sorted(PROJECT["optional-dependencies"].keys() - {"dev"}))
def test_the_command_names_the_declared_packages(extra):
    assert_installs(extra, errors.missing_extra(extra, "This", "that"))


@pytest.mark.parametrize(("name", "content", "package"), FILES, ids=[name for name, *_ in FILES])
def test_formats(fewmark, hide, name, content, package):
    hide(package)
    Path(name).write_bytes(content)
    with pytest.raises(FewmarkError, match=f"needs {package}, from fewmark's formats extra") as refusal:
        read_table(name)
    assert_installs("formats", refusal.value)
    assert_installs("formats", fewmark("inspect", name).err)


def test_cluster(fewmark, cohort, hide, monkeypatch):
    hide("distributed")
    monkeypatch.delitem(sys.modules, "fewmark.evaluation.execution.cluster", raising=False)
    counts, samples = cohort
    with pytest.raises(FewmarkError, match="needs distributed, from fewmark's cluster extra") as refusal:
        evaluate(counts, samples["label"], scheduler="never reached")
    assert_installs("cluster", refusal.value)
    assert_installs("cluster", fewmark(*RUN, "--scheduler", "never reached").err)


def test_foundation(fewmark, cohort, hide):
    hide("tabicl")
    counts, samples = cohort
    result = evaluate(counts, samples["label"], models=["lr", "tabicl"], folds=2)
    assert_installs("foundation", result.failed["tabicl"])
    ended = fewmark(*RUN, "--models", "lr,tabicl", "--no-explain")
    assert_installs("foundation", ended.out + ended.err)


def test_a_python_whose_path_has_a_space_is_quoted(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/my tools/python")
    assert command_in(errors.missing_extra("figures", "This", "that"))[0] == "/my tools/python"


def test_an_environment_that_uv_made_is_given_uvs_command(hide, monkeypatch):
    hide("pip")
    monkeypatch.setattr(errors, "which", lambda program: f"/bin/{program}")
    command = command_in(errors.missing_extra("figures", "This", "that"))
    assert command[:5] == ["uv", "pip", "install", "--python", sys.executable]


def test_a_source_folder_that_is_not_installed_is_named_in_place_of_the_packages(monkeypatch):
    def not_installed(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "requires", not_installed)
    message = str(errors.missing_extra("figures", "This", "that"))
    assert "In fewmark's source folder, run: " in message
    assert message.endswith('-m pip install ".[figures]"')
