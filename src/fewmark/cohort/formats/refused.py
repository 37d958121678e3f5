"""Files that are often taken for a feature table, and what to give instead."""

import re

from fewmark.cohort.formats.grid import Grid
from fewmark.errors import FewmarkError

EXPECTED = "Expected is one row per sample and one column per feature, or the reverse, under one header"

_BY_COLUMNS = {
    ("run", "precursorid", "proteingroup"): "It is DIA-NN's main report; give its report.pg_matrix.tsv",
    ("rawfile", "sequence", "charge"): "It lists MaxQuant's identifications; give its proteinGroups.txt",
    ("localizationprob", "sequencewindow"): (
        f"It is MaxQuant's table of sites; keep only an id and the samples' intensities. {EXPECTED}"
    ),
    ("spectrum", "peptide", "charge"): "It lists FragPipe's spectra; give its combined_protein.tsv",
    ("alignmentid", "msmsspectrum"): (
        f"It is an MS-DIAL alignment; keep only its ids and the samples' columns. {EXPECTED}"
    ),
}
# It has no header: a percentage, two or four counts, a rank's code and a taxon's id.
_KRAKEN_ROW = re.compile(r"\d+\.\d\d(\t\d+){2,4}\t[URDK-]\t\d+\t")


def refuse_other_files(grid: Grid) -> None:
    for keys, advice in _BY_COLUMNS.items():
        if grid.has(*keys):
            raise FewmarkError(advice)
    if _KRAKEN_ROW.match("\t".join(grid.header[:8])):
        raise FewmarkError(
            "It is Kraken's report of one sample. Give a table of all the samples, from Bracken's "
            "combine_bracken_outputs.py or KrakenTools' combine_mpa.py"
        )
