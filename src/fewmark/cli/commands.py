"""The commands. Each imports its work when it runs, so that `--help` is quick."""

import gc
import io
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from fewmark._version import __version__
from fewmark.cli.options import given, with_settings
from fewmark.cli.streams import filtered_output, printable, unfiltered_output
from fewmark.errors import FewmarkError
from fewmark.settings import Settings, usage
from fewmark.settings.inputs import OutcomeKind

FAILED, INTERRUPTED = 1, 130

Out = Annotated[Path, typer.Option(metavar="FOLDER", help="The folder to write the results to.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results.")]
Config = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A YAML file of options, or a gpredomics param.yaml.")
]

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def start() -> None:
    """The entry point of a process of our own. Collecting garbage among imported modules is time lost."""
    gc.set_threshold(100_000)
    try:
        main()
    finally:
        gc.freeze()


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    log = logging.getLogger("fewmark")
    log.setLevel(logging.INFO)
    log.addHandler(_ToStandardError())
    try:
        app(prog_name="fewmark")
    except (FewmarkError, OSError) as error:
        sys.exit(printable(f"Error: {error}"))
    except MemoryError:
        sys.exit("Error: there is not enough memory. Try fewer --jobs, or a larger machine")


class _ToStandardError(logging.Handler):
    """Looks the stream up each time, as a progress bar replaces it while it runs."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr, flush=True)


class _FilteredCommand(TyperCommand):
    """Help is drawn before `invoke`, so it keeps its colours."""

    def invoke(self, ctx: Any) -> Any:
        with filtered_output():
            return super().invoke(ctx)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"fewmark {__version__}")
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Find a biomarker signature of a few features, and evaluate it honestly."""


@app.command(cls=_FilteredCommand)
@with_settings(usage.DEMO)
def demo(
    out: Out = Path("fewmark-demo"),
    outcome: Annotated[OutcomeKind, typer.Option(help="The kind of outcome to simulate.")] = "two-class",
    overwrite: Overwrite = False,
    **options: Any,
) -> None:
    """Try fewmark on a simulated microbiome, from the tables to the report."""
    from fewmark.api.demo import demo

    with _progress() as progress:
        results = demo(out, outcome=outcome, overwrite=overwrite, progress=progress, **given(options))
    _finish(results, out)


@app.command(cls=_FilteredCommand)
@with_settings(usage.RUN)
def run(
    features: Annotated[
        list[Path] | None, typer.Argument(help="One or more feature tables, or a folder that holds them.")
    ] = None,
    out: Out = Path("fewmark-results"),
    overwrite: Overwrite = False,
    config: Config = None,
    **options: Any,
) -> None:
    """Find a signature, evaluate it beside other models, and write a report.

    Example: fewmark run features.tsv --samples samples.tsv --label diagnosis

    The common options come first. Most runs need none of the others.
    """
    with _configured(features, config, usage.RUN, options) as (tables, options):
        from fewmark.api.run import run

        _protect(config, out)
        with _progress() as progress:
            results = run(tables, out, overwrite=overwrite, progress=progress, **options)
    _finish(results, out)


@app.command(cls=_FilteredCommand)
@with_settings(usage.FIT)
def fit(
    features: Annotated[Path | None, typer.Argument(help="The feature table.")] = None,
    out: Out = Path("fewmark-signature"),
    overwrite: Overwrite = False,
    config: Config = None,
    **options: Any,
) -> None:
    """Find a signature, without cross-validating it or comparing it with other models.

    Example: fewmark fit features.tsv --samples samples.tsv --label diagnosis

    The common options come first. Most fits need none of the others.
    """
    with _configured(features, config, usage.FIT, options) as (table, options):
        from fewmark.api.fit import fit
        from fewmark.cli.display import show_fit

        _protect(config, out)
        fitted = fit(table, out, overwrite=overwrite, **options)
    show_fit(fitted, out)
    raise typer.Exit(INTERRUPTED if fitted.interrupted else 0)


@app.command(cls=_FilteredCommand)
@with_settings(usage.PREDICT)
def predict(
    signature: Annotated[Path, typer.Argument(help="The signature.json that run or fit wrote.")],
    features: Annotated[Path, typer.Argument(help="The feature table of the new samples.")],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The file to write the predictions to. Without it, they are printed."
        ),
    ] = None,
    overwrite: Overwrite = False,
    **options: Any,
) -> None:
    """Score new samples with a stored signature."""
    from fewmark.api.predict import predict
    from fewmark.cli.display import validation_lines

    prediction = predict(signature, features, **given(options))
    if out:
        prediction.save(out, overwrite=overwrite)
    print(f"Wrote {len(prediction.table)} predictions to {out}\n" if out else prediction.text(), end="")
    if prediction.validation:
        lines = validation_lines(
            prediction.validation, "labelled samples (a fair test only if none was trained on)"
        )
        print(*lines, sep="\n", file=None if out else sys.stderr)


@app.command(cls=_FilteredCommand)
@with_settings(usage.EXPORT)
def export(
    signature: Annotated[Path, typer.Argument(help="The signature.json that run or fit wrote.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")],
    to: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help="The format: xlsx, r or python. By default the file's ending decides."
        ),
    ] = None,
    rows: Annotated[
        int, typer.Option(metavar="NUMBER", help="The number of samples that a workbook has formulas for.")
    ] = 1000,
    overwrite: Overwrite = False,
    **options: Any,
) -> None:
    """Write a signature as a workbook, an R function or a Python function."""
    from fewmark.api.export import export

    print(f"Wrote {export(signature, to, out, rows=rows, overwrite=overwrite, **given(options))}")


@app.command(cls=_FilteredCommand)
@with_settings(usage.SCORE)
def score(
    file: Annotated[Path, typer.Argument(help="A table with one row for each sample.")],
    score: Annotated[
        list[str],
        typer.Option(
            metavar="TEXT",
            help="A column of scores that are higher in cases, or of yes and no. It may be repeated.",
        ),
    ],
    out: Out = Path("fewmark-scores"),
    overwrite: Overwrite = False,
    **options: Any,
) -> None:
    """Evaluate scores that were made elsewhere, and write a report."""
    from fewmark.api import run

    _finish(run.score(file, score, out, overwrite=overwrite, **given(options)), out)


@app.command(cls=_FilteredCommand)
@with_settings(usage.VALIDATE)
def validate(
    signature: Annotated[Path, typer.Argument(help="The signature.json that run or fit wrote.")],
    features: Annotated[Path, typer.Argument(help="The feature table of the new cohort.")],
    compare: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TEXT",
            help="A test to compare with: a column, or another signature.json. It may be repeated.",
        ),
    ] = None,
    out: Out = Path("fewmark-validation"),
    overwrite: Overwrite = False,
    **options: Any,
) -> None:
    """Judge a stored signature on a new labelled cohort, with nothing refitted."""
    from fewmark.api.validate import validate

    _finish(
        validate(signature, features, out, compare=compare or (), overwrite=overwrite, **given(options)), out
    )


@app.command(cls=_FilteredCommand)
@with_settings(usage.REPORT)
def report(folder: Annotated[Path, typer.Argument(help="A results folder.")], **options: Any) -> None:
    """Draw the report again from the stored results."""
    from fewmark.api.storage import redraw

    print(f"Report: {redraw(folder, **given(options))}")


@app.command(cls=_FilteredCommand)
@with_settings(usage.REPORT)
def scoreboard(
    folder: Annotated[Path, typer.Argument(help="A folder whose subfolders each hold a run.")],
    overwrite: Overwrite = False,
    **options: Any,
) -> None:
    """Compare separate runs on the same samples."""
    from fewmark.api.storage import join_runs

    _finish(join_runs(folder, overwrite=overwrite, **given(options)), folder)


@app.command(cls=_FilteredCommand)
@with_settings(usage.INSPECT)
def inspect(
    features: Annotated[list[Path], typer.Argument(help="One or more feature tables.")], **options: Any
) -> None:
    """Show how the files are understood, and what looks wrong."""
    from fewmark.api.inspection import inspect_files
    from fewmark.cli.display import show_inspection

    show_inspection(inspect_files(features, Settings.from_options(**given(options))))


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int], None]]:
    """The bars write to the terminal itself, and the filter goes on top of whatever they put in its place."""
    from fewmark.cli.progress import progress_display

    with unfiltered_output(), progress_display() as progress, filtered_output():
        yield progress


@contextmanager
def _configured(
    features: Any, config: Path | None, usable: usage.Options, options: dict[str, Any]
) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The feature tables and the options. The command line wins over the config file."""
    from fewmark.api.config import in_words_of, read_config

    stored, keys = read_config(config, usable, has_features=bool(features)) if config else ({}, {})
    features = features or stored.get("features")
    stored.pop("features", None)
    if not features:
        raise FewmarkError("Name a feature table, as in: fewmark run features.tsv --samples samples.tsv")
    options = given(options)
    with in_words_of({option: key for option, key in keys.items() if option not in options}):
        yield features, stored | options


def _protect(config: Path | None, out: Path) -> None:
    """The config file is an input too, which the work itself does not know of."""
    from fewmark.api.folder import FIT_FILES, RESULT_FILES, Folder

    if config:
        Folder(out, overwrite=True, inputs=[config]).check((*RESULT_FILES, *FIT_FILES))


def _finish(results: Any, out: Path) -> None:
    from fewmark.cli.display import show_results

    show_results(results, out)
    raise typer.Exit(FAILED if results.failed else 0)
