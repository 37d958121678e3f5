import bz2
import gzip
import logging
import lzma
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

from fewmark.cohort.formats import limits
from fewmark.cohort.reading import read_sample_table, read_table
from fewmark.errors import FewmarkError

PLAIN = "sample_id\tβ cell\tb\ns1\t1.5\t0\ns2\t0.25\t-3e-05\ns3\t7\t1200.5\n"
WAYS = {
    "plain": PLAIN,
    "commas": PLAIN.replace("\t", ","),
    "semicolons": PLAIN.replace("\t", ";"),
    "decimal commas": PLAIN.replace(".", ","),
    "semicolons and decimal commas": PLAIN.replace(".", ",").replace("\t", ";"),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.rstrip(),
    "bom": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.encode("utf-16"),
    "gzip": gzip.compress(PLAIN.encode()),
    "bzip2": bz2.compress(PLAIN.encode()),
    "xz": lzma.compress(PLAIN.encode()),
    "comments": "# made by a tool, today\n" + PLAIN.replace("s2", "# half way\ns2"),
    "title": "Table S1; levels, by sample\n\nExported:\tMonday\n" + PLAIN,
    "padded title": "Table S1\t\t\n\t\t\n" + PLAIN,
    "separator line": "sep=;\n" + PLAIN.replace("\t", ";"),
    "empty rows": PLAIN.replace("s2", "\n  \n\t\t\ns2") + "\n\t\t\n",
    "trailing separators": PLAIN.replace("\n", "\t\n"),
    "trailing separators below the header": PLAIN.replace("\n", "\t\n").replace("b\t\n", "b\n"),
    "spaces around cells": PLAIN.replace("\t", " \t "),
    "all quoted": '"' + PLAIN.replace("\t", '","').replace("\n", '"\n"')[:-1],
    "ids last": "b\tβ cell\tSample ID\n0\t1.5\ts1\n-3e-05\t0.25\ts2\n1200.5\t7\ts3\n",
    "row numbers first": "\tsample_id\tβ cell\tb\n0\ts1\t1.5\t0\n1\ts2\t.25\t-3e-5\n2\ts3\t7\t1200.5\n",
    "features in rows": "feature\ts1\ts2\ts3\nβ cell\t1.5\t0.25\t7\nb\t0\t-3e-05\t1200.5\n",
    "a row of totals": PLAIN + "Total\t8.75\t1200.5\n",
    "two header rows": "\tpanel\tpanel\n" + PLAIN,
}


@pytest.mark.parametrize("way", WAYS)
def test_a_table_saved_in_another_ordinary_way_reads_the_same(write, way):
    content = WAYS[way]
    table = read_table(write(content.encode() if isinstance(content, str) else content))
    assert table.to_dict() == {
        "β cell": {"s1": 1.5, "s2": 0.25, "s3": 7},
        "b": {"s1": 0, "s2": -3e-05, "s3": 1200.5},
    }


def test_windows_1252_is_decoded(write):
    assert list(read_table(write("sample_id;Größe µm\ns1;1,5\n".encode("cp1252")))) == ["Größe µm"]


@pytest.mark.parametrize("seed", range(12))
def test_random_tables_round_trip_exactly(tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 90, size=2)
    values = rng.normal(size=shape) * 10.0 ** rng.integers(-300, 300, size=shape)
    values[rng.random(shape) < 0.1] = np.nan
    names = ["".join(rng.choice(list("ab ,;'\"<=[é"), 5)).join("xy") + str(i) for i in range(shape[1])]
    frame = pd.DataFrame(values, [f"{i:03}" for i in range(shape[0])], names)
    saved = frame.T.rename_axis("feature") if seed % 2 else frame.rename_axis("sample_id")
    saved.to_csv(tmp_path / "t.csv", sep="\t,;"[seed % 3], decimal="," if seed % 6 == 2 else ".")
    found = read_table(tmp_path / "t.csv")
    assert (list(found.index), list(found)) == (list(frame.index), names)
    np.testing.assert_array_equal(found, values)


@pytest.mark.parametrize("separator", ["\t", ",", " "])
def test_a_header_one_cell_short_is_not_shifted(write, separator):
    text = '"s1" "s2"\n"f1" 1 2\n"f2" 3 4\n"f3" 5 6\n'.replace(" ", separator)
    assert read_table(write(text.encode())).loc["s2"].to_dict() == {"f1": 2, "f2": 4, "f3": 6}


def test_a_short_header_over_one_column_is_not_a_title(write):
    assert read_sample_table(write("class / s1 | 0 / s2 | 1"))["class"].to_dict() == {"s1": 0, "s2": 1}


def test_semicolons_in_lineages_are_not_separators(write):
    rows = "".join(f"Bacteria;Firmicutes;G{i},1,2,3\n" for i in range(4))
    assert read_table(write("taxon,s1,s2,s3\n" + rows)).columns[0] == "Bacteria;Firmicutes;G0"


@pytest.mark.parametrize("gap", ["", "NA", "NaN", "nan", "n/a", "#N/A", " "])
def test_gaps_are_missing_and_not_zero(write, gap):
    table = read_table(write(f"sample_id,a,b\ns1,{gap},1\ns2,0,2"))
    np.testing.assert_array_equal(table, [[np.nan, 1], [0, 2]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample_id | a | b / s1 | 1 | 2 / s2 | 3 | inf", "Sample 's2', feature 'b' is infinite"),
        ("feature | s1 | s2 / a | 1 | -Inf / b | 3 | 4", "Sample 's2', feature 'a' is infinite"),
        ("sample_id | a | b / s1 | 1 | 2 / s2 | 3 | low", "Sample 's2', feature 'b' is 'low'"),
        ("feature | s1 | s2 / a | 1 | 2 / b | low | 4", "Sample 's1', feature 'b' is 'low'"),
        ("sample_id | a | b / s1 | 1 | >100 / s2 | 3 | <LOD / s3 | 3 | 4", "'s1', feature 'b' is '>100'"),
        ("sample_id | a | b / s1 | 1 | 12% / s2 | 3 | 5%", "feature 'b' is '12%'"),
        ("sample_id | a | b / s1 | 1 | 1,234 / s2 | 3 | 2,500", "'1,234'.*thousands"),
        ("sample_id;a;b / s1;1;1.280 / s2;3;539", "'1.280'.*thousands"),
        ("sample_id;a;b / s1;1,5;1.280 / s2;3,5;0,5", "'1.280'.*one kind of decimal mark"),
        (
            "sample_id | a | b / s1 | 1 | 2 /  / s2 | 3 / s3 | 5 | 6",
            "Line 4 has 2 cells where the table has 3",
        ),
        ("sample_id | a | b / s1 | 1 | 2 / s2 | 3 | 4 | 9 / s3 | 5 | 6", "Line 3 has 4 cells"),
        ("sample_id | a | a / s1 | 1 | 2", "Features named twice: 'a'"),
        ("sample_id | a / s1 | 1 / s1 | 2", "Sample ids given twice: 's1'"),
        ("sample_id | a / s1 | 1 /  | 2", "Row 2 below the header has values but no id"),
        ("s1 | s2 | / f1 | 1 | 2 / f2 | 3 | 4", "Column 3 has values but no name"),
        ('sample_id | a | remark / s1 | 1 | "odd / s2 | 2 | fine', "quote before 'odd' is never closed"),
        ("sample_id | a | b", "header but no rows"),
        ("sample_id | kind / s1 | x", "no column of numbers"),
        ("", "holds no table"),
        ("one / two", "no columns separated"),
        (gzip.compress(PLAIN.encode())[:-12], "damaged or cut short"),
        (b"\x81\x8d\x90\xff" * 9, "not a table"),
        (b"PK\x03\x04 cut", "cannot be read"),
        (b"PAR1\x15 cut", "cannot be read"),
        (b"\x89HDF cut", "cannot be read"),
        (b'{"a": 1}', "BIOM"),
        (b"\xd0\xcf\x11\xe0 old", "save it as a plain .xlsx"),
    ],
)
def test_a_bad_table_is_refused_with_file_place_and_cause(write, text, message):
    with pytest.raises(FewmarkError, match=f"table.tsv: .*{message}"):
        read_table(write(text))


def test_an_absent_file_is_refused(tmp_path):
    with pytest.raises(FewmarkError, match=r"nothing\.tsv: There is no such file"):
        read_table(tmp_path / "nothing.tsv")


def test_a_feature_called_total_is_kept_unless_it_is_the_sum(write):
    assert list(read_table(write("feature | s1 / a | 1 / b | 2 / total | 9"))) == ["a", "b", "total"]


def test_without_a_clue_the_longer_axis_is_the_features_and_that_is_said(write, caplog):
    path = write(" | p | q / a | 1 | 2 / b | 3 | 4 / c | 5 | 6")
    with caplog.at_level(logging.WARNING):
        assert list(read_table(path)) == ["a", "b", "c"]
    assert "longer axis" in caplog.text
    assert list(read_table(path, features_in="columns")) == ["p", "q"]


def test_a_first_column_of_measurements_is_not_taken_for_ids(write):
    table = read_table(write("radius,area\n1.5,2\n2.5,4"))
    assert table.to_dict() == {"radius": {"1": 1.5, "2": 2.5}, "area": {"1": 2, "2": 4}}


def test_options_that_would_do_nothing_are_refused(write):
    with pytest.raises(FewmarkError, match="--ignore 'bb': no such column"):
        read_table(write(PLAIN), ignore=["bb"])
    with pytest.raises(FewmarkError, match="--rank is for MetaPhlAn"):
        read_table(write(PLAIN), rank="genus")


def test_a_sample_table_has_text_ids_and_typed_columns(write):
    table = read_sample_table(write("feature;penalty;group;n\n007;0,5;1;3\nNA;;x;4"))
    assert list(table.index) == ["007", "NA"]
    np.testing.assert_array_equal(table["penalty"], [0.5, np.nan])
    assert list(table["group"]) == ["1", "x"]
    assert table["n"].dtype == np.int64


@pytest.mark.parametrize(
    ("line", "copies", "message"),
    [(b"0\t" * 511 + b"0\n", 400, "cells"), (b"word" * 255 + b"end\n", 4000, "GB")],
    ids=["cells", "bytes"],
)
def test_a_packed_file_over_the_limits_is_refused_early(write, monkeypatch, line, copies, message):
    path = write(gzip.compress(line * (16 << 10)) * copies)
    parts, next_chunk = [], limits._next_chunk
    monkeypatch.setattr(limits, "_next_chunk", lambda stream: parts.append(1) or next_chunk(stream))
    with pytest.raises(FewmarkError, match=f"{message}; the limit is"):
        read_table(path)
    assert len(parts) <= 17


def test_an_endless_line_is_refused(write):
    with pytest.raises(FewmarkError, match="line of over 64 MB"):
        read_table(write(gzip.compress(bytes(16 << 20)) * 20))


def test_an_archive_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "t.qza", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x/data/feature-table.biom", bytes(2000))
    with pytest.raises(FewmarkError, match="unpacks to"):
        read_table(tmp_path / "t.qza")


def test_reading_and_inspecting_text_imports_nothing_heavy(write):
    code = (
        "import sys; from fewmark.api import inspection;"
        f"inspection.inspect_files([{str(write(PLAIN))!r}], inspection.Settings());"
        "print(*{name.partition('.')[0] for name in sys.modules})"
    )
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "pandas" in imported.split()
    assert not {"scipy", "sklearn", "numba", "openpyxl", "h5py", "anndata", "biom"} & set(imported.split())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "shift_jis", "mac_roman"])
def test_names_survive_any_encoding(write, encoding):
    name = {"cp1252": "Aß µg", "mac_roman": "Aß µg", "shift_jis": "タンパク質"}.get(encoding, "TGF-β")
    path = write(f"sample_id,{name}\ns1,1\ns2,2\n".encode(encoding))
    options = {"encoding": encoding} if encoding in ("shift_jis", "mac_roman") else {}
    assert read_table(path, **options).to_dict() == {name: {"s1": 1, "s2": 2}}


def test_an_encoding_that_does_not_fit_is_refused(write):
    path = write("sample_id,タンパク質、\ns1,1\ns2,2\n".encode("shift_jis"))
    for options in ({}, {"encoding": "utf-8"}, {"encoding": "no such"}):
        with pytest.raises(FewmarkError, match="--encoding"):
            read_table(path, **options)
