"""Writes docs/options.md from the declared settings: python tools/options_page.py [--check]"""

import sys
from itertools import groupby
from pathlib import Path

from fewmark.cli.options import PANELS, shown_default
from fewmark.settings import declared_options

PAGE = Path(__file__).parents[1] / "docs" / "options.md"
INTRODUCTION = """\
# Commands and options

| Command | What it does | Writes to |
|---|---|---|
| `fewmark demo` | The whole job on a simulated microbiome | `fewmark-demo` |
| `fewmark run FEATURES...` | Finds a signature, evaluates it and writes the report | `fewmark-results` |
| `fewmark fit FEATURES` | Finds a signature, without the evaluation | `fewmark-signature` |
| `fewmark predict SIGNATURE.json FEATURES` | Scores new samples | the screen |
| `fewmark validate SIGNATURE.json FEATURES` | [Judges it elsewhere](validation.md) | `fewmark-validation` |
| `fewmark export SIGNATURE.json` | [For Excel, R or Python](exports.md) | the named file |
| `fewmark score FILE --score COL...` | All the metrics for scores made elsewhere | `fewmark-scores` |
| `fewmark report DIR` | Draws the report again from the stored results | `DIR` |
| `fewmark scoreboard DIR` | Compares the separate runs in the subfolders of `DIR` | `DIR` |
| `fewmark inspect FEATURES...` | Shows how the files are understood, and what looks wrong | the screen |

`--out` names another place. Earlier results are replaced only with `--overwrite`, and files that fewmark did
not write are left alone. An input is never replaced, whatever the options. The exit status is 0 on success,
1 if input is refused or a model fails, 2 for a malformed command line, and 130 after Ctrl-C.

Each setting below has one name everywhere: `--max-features 5` on the command line, `max_features: 5` in the
YAML file given to `--config`, and `max_features=5` in `fewmark.run`, `fit`, `predict` and `evaluate`.
`SignatureClassifier` takes those under Signature. The command line wins over the file, whose paths are
relative to the working folder. Lists may be written `a,b`, except labels and column names, which are
repeated. `fewmark COMMAND --help` and `help(fewmark.fit)` list the options that apply. Any other is refused,
except in a config file, which may serve several commands.
"""


def page():
    lines = [INTRODUCTION]
    for panel, options in groupby(declared_options(), key=lambda option: PANELS[option[1]]):
        lines += [f"## {panel}", "", "| Option | Default | Meaning |", "|---|---|---|"]
        for name, _, setting in options:
            meaning = setting.metadata["help"].replace("|", "\\|")
            lines.append(f"| `--{name.replace('_', '-')}` | {shown_default(setting)} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        PAGE.write_text(page(), encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != page():
        sys.exit("docs/options.md is out of date: run python tools/options_page.py")
