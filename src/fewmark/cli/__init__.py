"""Arguments, progress and exit status."""

from fewmark.cli.commands import main

__all__ = ["main"]
