"""The tables of proteomics, metabolomics and RNA-seq tools that have a row per feature."""

from fewmark.cohort.formats.sample_names import RAW_FILE
from fewmark.cohort.formats.wide import Quantity, WideLayout

_SAMPLE = "(?P<sample>.+)"

_MAXQUANT_QUANTITIES = (
    Quantity("LFQ intensities", f"LFQ intensity {_SAMPLE}"),
    # With several experiments, a channel's column without an experiment is the sum over them.
    Quantity("corrected reporter intensities", r"Reporter intensity corrected (?P<sample>\d+ .+)"),
    Quantity("corrected reporter intensities", r"Reporter intensity corrected (?P<sample>\d+)"),
    Quantity("reporter intensities", r"Reporter intensity (?P<sample>\d+ .+)"),
    Quantity("reporter intensities", r"Reporter intensity (?P<sample>\d+)"),
    Quantity("normalized H/L ratios", f"Ratio H[/._]L normalized {_SAMPLE}", "measurements"),
    Quantity("intensities", f"Intensity {_SAMPLE}"),
    Quantity("iBAQ values", f"iBAQ (?!peptides$){_SAMPLE}"),
)
_MAXQUANT_FLAGS = dict.fromkeys(("reverse", "decoy", "potentialcontaminant", "contaminant"), r"\+")

_DIANN_IDS = ("precursorid", "proteingroup", "genes")
_DIANN_DESCRIPTIONS = (
    r"Protein (Ids|Names)|First Protein Description|N (All )?(Proteotypic )?Sequences|Proteotypic"
    r"|(Stripped|Modified) Sequence|Precursor Charge"
)
_DIANN_QUANTITIES = (Quantity("quantities", f"(?!({_DIANN_DESCRIPTIONS})$).+"),)
_MZMINE_ADVICE = "MZmine numbers the features anew in each alignment: new samples must be of this same one."

# The first that matches is used.
WIDE_LAYOUTS = (
    WideLayout(
        format="MaxQuant",
        ids=("proteinids", "majorityproteinids"),
        quantities=_MAXQUANT_QUANTITIES,
        flags=_MAXQUANT_FLAGS,
    ),
    WideLayout(
        format="MaxQuant",
        signs=("leadingrazorprotein",),
        ids=("sequence",),
        quantities=_MAXQUANT_QUANTITIES,
        flags=_MAXQUANT_FLAGS,
    ),
    WideLayout(
        format="FragPipe",
        signs=("index", "referenceintensity"),
        ids=("index",),
        after="referenceintensity",
        quantities=(Quantity("TMT-Integrator values", ".+", "measurements"),),
        flags={"index": "contam_|rev_", "proteinid": "contam_|rev_"},
    ),
    WideLayout(
        format="FragPipe",
        signs=("proteinid", "entryname"),
        ids=("modifiedsequence", "peptidesequence", "protein", "proteinid"),
        quantities=(
            Quantity("MaxLFQ intensities", f"{_SAMPLE} Max ?LFQ Intensity"),
            Quantity("razor intensities", f"{_SAMPLE} Razor Intensity"),
            Quantity("intensities", f"{_SAMPLE}(?<! Unique)(?<! Total)(?<!LFQ)(?<! Razor) Intensity"),
            Quantity(
                "spectral counts",
                f"(?!Combined |Summarized ){_SAMPLE}(?<! Unique)(?<! Total) Spectral Count",
                "abundances",
            ),
        ),
        flags={"protein": "contam_|rev_"},
    ),
    WideLayout(
        format="DIA-NN", signs=("proteingroup", "genes"), ids=_DIANN_IDS, quantities=_DIANN_QUANTITIES
    ),
    # The matrices of genes have no column of their own, so they are known by the runs' file names.
    WideLayout(format="DIA-NN", ids=_DIANN_IDS, quantities=_DIANN_QUANTITIES, ending=RAW_FILE),
    WideLayout(
        format="Spectronaut",
        ids=("egprecursorid",),
        quantities=(Quantity("EG.TotalQuantity", r".+\.EG\.TotalQuantity.*"),),
        flags={"egisdecoy": "true"},
        gaps=("Filtered",),
    ),
    WideLayout(
        format="Spectronaut",
        ids=("pgproteingroups", "pgproteinaccessions", "pguniprotids", "pgproteinnames", "pggenes"),
        quantities=(
            Quantity("PG.Quantity", r".+\.PG\.Quantity"),
            Quantity("PG.MS2Quantity", r".+\.PG\.MS2Quantity"),
            Quantity("PG.MS1Quantity", r".+\.PG\.MS1Quantity"),
            Quantity("PG.Log2Quantity", r".+\.PG\.Log2Quantity", "measurements"),
            Quantity("PG.IBAQ", r".+\.PG\.IBAQ"),
        ),
        gaps=("Filtered",),
    ),
    WideLayout(
        format="Proteome Discoverer",
        ids=("accession",),
        quantities=(
            Quantity("normalized abundances", r"Abundances +\(?Normalized\)?:? +(?P<sample>F\d+\W.+)"),
            Quantity("abundances", r"Abundance:? +(?P<sample>F\d+\W.+)"),
        ),
        flags={"contaminant": "true"},
    ),
    WideLayout(
        format="MZmine",
        ids=("rowid", "rowmz"),
        quantities=(Quantity("peak areas", ".+ Peak area"), Quantity("peak heights", ".+ Peak height")),
        advice=_MZMINE_ADVICE,
    ),
    WideLayout(
        format="MZmine",
        ids=("id",),
        quantities=(
            Quantity("peak areas", "datafile:[^:]+:area"),
            Quantity("peak heights", "datafile:[^:]+:height"),
        ),
        advice=_MZMINE_ADVICE,
    ),
    WideLayout(
        format="featureCounts",
        signs=("chr", "start", "end", "strand", "length"),
        ids=("geneid",),
        quantities=(Quantity("read counts", ".+", "abundances"),),
    ),
)
