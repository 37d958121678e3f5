"""Arguments, progress and exit status."""

from fewmark.cli.commands import main, start

__all__ = ["main", "start"]
