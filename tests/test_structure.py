"""The rules of the architecture that no import layer holds, and the public names' documentation."""

import ast
import dataclasses
import inspect
import re
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

import fewmark
from fewmark import search
from fewmark.evaluation.results import stored
from fewmark.models.foundation import FoundationClassifier

SOURCE = Path(fewmark.__file__).parent
PUBLIC = [getattr(fewmark, name) for name in fewmark.__all__ if name != "__version__"]
PUBLIC += [search.Auto, search.Genetic, search.Beam, search.Anneal, FoundationClassifier]


def test_no_files_import_each_other():
    """Imports inside functions, and those only for types, count too. A circle raises CycleError."""
    graph = grimp.build_graph("fewmark", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(graph.modules)


def test_no_class_name_is_used_twice():
    nodes = (node for path in SOURCE.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes())))
    counts = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []


def test_the_search_never_looks_at_a_label():
    """Only the estimator, which is handed them, and the jury, which counts calls, are of two classes."""
    for path in (SOURCE / "search").rglob("*.py"):
        if path.stem not in ("classifier", "estimator_checks", "jury"):
            assert not re.search(
                r"outcomes\.binary|\.labels|outcome\.target|is_case", path.read_text("utf-8")
            ), path


def test_the_names_can_be_listed_without_importing_them():
    code = "import sys, fewmark; print(*dir(fewmark), 'pandas' in sys.modules)"
    listed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"evaluate", "run", "SignatureClassifier", "read_table", "False"} <= set(listed.split())


@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.__name__)
def test_every_parameter_of_a_public_name_is_shown_and_documented(public):
    text = inspect.getdoc(public)
    sections = re.findall(r"^(\w+)\n-{3,}$", text, re.MULTILINE)
    assert {"Parameters", "Examples", *(["Returns"] if inspect.isfunction(public) else [])} <= set(sections)
    if public is not fewmark.FewmarkError:
        entries = re.findall(r"^(\w+(?:, \w+)*)(?: : .*)?\n    \S", text, re.MULTILINE)
        documented = {name for entry in entries for name in entry.split(", ")}
        assert set(inspect.signature(public).parameters) - documented == set()


def test_the_stored_format_has_a_key_for_every_field():
    def records(kind):
        inner = getattr(kind, "__args__", ())
        if dataclasses.is_dataclass(kind):
            yield kind
            inner = [one for _, one in stored.stored_fields(kind).values()]
        for part in inner:
            yield from records(part)

    found = {*records(fewmark.Scoreboard), *records(fewmark.OutcomeEvaluation)}
    assert len(found) == len(stored.LAYOUT)
    for record in found:
        names = {field.name for field in dataclasses.fields(record)} - {"fitted", "evaluations"}
        assert names == {name for name, _ in stored.stored_fields(record).values()}


def test_a_field_can_be_renamed_without_changing_the_file(monkeypatch):
    @dataclasses.dataclass
    class Interval:
        lower: float

    @dataclasses.dataclass
    class Holder:
        by_name: dict[str, list[Interval | None]]

    monkeypatch.setattr(stored, "LAYOUT", {"Interval": "low=lower", "Holder": "named=by_name"})
    result = Holder({"a": [Interval(0.5), None]})
    document = stored.dump(result, "all", {})
    assert document["all"] == {"named": {"a": [{"low": 0.5}, None]}}
    assert stored.load(Holder, "all", document) == result
