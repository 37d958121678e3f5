"""Writes docs/options.md from the declared settings: python tools/options_page.py [--check]"""

import sys
from pathlib import Path

from fewmark.cli.options import by_heading, shown_default
from fewmark.settings.usage import options_of

PAGE = Path(__file__).parents[1] / "docs" / "options.md"
INTRODUCTION = """\
# Commands and options

| Command | What it does | Writes to |
|---|---|---|
| `fewmark demo` | Runs the whole job on a simulated microbiome | `fewmark-demo` |
| `fewmark run FEATURES...` | Finds a signature, evaluates it and writes the report | `fewmark-results` |
| `fewmark fit FEATURES` | Finds a signature, without the evaluation | `fewmark-signature` |
| `fewmark predict SIGNATURE.json FEATURES` | Scores new samples | the screen |
| `fewmark validate SIGNATURE.json FEATURES` | [Judges it elsewhere](validation.md) | `fewmark-validation` |
| `fewmark export SIGNATURE.json` | [Writes it for Excel, R or Python](exports.md) | the named file |
| `fewmark score FILE --score COL...` | Evaluates scores that were made elsewhere | `fewmark-scores` |
| `fewmark report DIR` | Draws the report again from the stored results | `DIR` |
| `fewmark scoreboard DIR` | Compares the separate runs in the subfolders of `DIR` | `DIR` |
| `fewmark inspect FEATURES...` | Shows how the files are understood, and what looks wrong | the screen |

`--out` names another place. Earlier results are replaced only with `--overwrite`, and files that fewmark did
not write are left alone. An input is never replaced, whatever the options. The exit status is 0 on success,
1 if input is refused or a model fails, 2 for a malformed command line, and 130 after Ctrl-C.

`fewmark COMMAND --help` lists the options of a command, with the common ones first. `help(fewmark.fit)` lists
those of a function. An option that does not apply is refused, except in a config file, which may serve
several commands.

## Giving an option

| Where | How it is written |
|---|---|
| On the command line | `--max-features 5` |
| In the YAML file given to `--config` | `max_features: 5` |
| In functions such as `fewmark.run`, `fit` and `evaluate` | `max_features=5` |
| In `SignatureClassifier`, which takes the options marked † below | `max_features=5` |

The command line wins over the config file. Paths in that file are relative to the working folder. A list may
be written `a,b`. Labels and column names can hold commas, so for several of them you repeat the option; only
`--clinical`, `--adjust` and `--covariates` take `age,sex`.

A few names differ in Python. The estimators follow scikit-learn, and `evaluate` takes each sample's values
where a command takes the name of a column.

| Command line | `evaluate` | The estimators, such as `SignatureClassifier` |
|---|---|---|
| `--label`, `--value`, or `--time` with `--event` | `y` | `y` in `fit` |
| `--subject` | `groups` | `groups` in `fit` |
| `--subgroup` | `subgroups` | |
| `--seed` | `seed` | `random_state` |
| `--jobs` | `jobs` | `n_jobs` |
"""


def page():
    lines = [INTRODUCTION]
    of_estimator = options_of("signature")
    for heading, options in by_heading().items():
        lines += [f"## {heading}", "", "| Option | Default | Meaning |", "|---|---|---|"]
        for name, setting in options.items():
            option = f"`--{name.replace('_', '-')}`"
            if name in of_estimator:
                option += " †"
            meaning = setting.metadata["help"].replace("|", "\\|")
            lines.append(f"| {option} | {shown_default(setting)} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        PAGE.write_text(page(), encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != page():
        sys.exit("docs/options.md is out of date: run python tools/options_page.py")
