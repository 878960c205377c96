"""The command line. Heavy libraries load only once a job starts, so `--help` is quick."""

import argparse
import os
import re
import string
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import hydra
from omegaconf import DictConfig, OmegaConf

from hldn.run.arguments import for_evaluation, for_training
from hldn.run.jobs import EXPECTED, describe, run_job
from hldn.run.stopping import stop_on_signals

_PACKAGE = Path(__file__).parent
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"

USAGE = """\
usage: hldn COMMAND [key=value ...]

  train        train a model:           hldn train model=hldn dataset=aqsol
  evaluate     score or use a model:    hldn evaluate run=outputs/RUN
  report       compare runs:            hldn report outputs/SWEEP outputs/RUN
  dashboards   create W&B dashboards:   hldn dashboards --entity TEAM

`hldn COMMAND --help` lists a command's keys and choices."""


def train(words: list[str] | None = None) -> None:
    with _short_errors():
        _launch("train", for_training(sys.argv[1:] if words is None else words))


def evaluate(words: list[str] | None = None) -> None:
    with _short_errors():
        _launch("evaluate", for_evaluation(sys.argv[1:] if words is None else words))


def report(words: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "hldn report", description="Write report.html, report.csv and runs.csv for any runs."
    )
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="searched for runs")
    parser.add_argument(
        "-o", "--output", type=Path, help="by default DIR, or a new folder if there are several"
    )
    options = parser.parse_args(words)
    from hldn.studies.report import write_report

    new = Path(f"outputs/{datetime.now():%Y-%m-%d_%H-%M-%S}_report")
    with _short_errors():
        default = options.folders[0] if len(options.folders) == 1 else new
        write_report(options.folders, options.output or default)


def dashboards(words: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "hldn dashboards", description="Save three views to a project on Weights & Biases."
    )
    parser.add_argument("--entity", required=True, help="your user or team")
    parser.add_argument("--project", default="hldn")
    options = parser.parse_args(words)
    with _short_errors():
        from hldn.studies.dashboards import save_dashboards

        save_dashboards(options.entity, options.project)


def main() -> None:
    commands = {"train": train, "evaluate": evaluate, "report": report, "dashboards": dashboards}
    command, *words = sys.argv[1:] or ["--help"]
    if command in commands:
        commands[command](words)
    elif command in ("-h", "--help"):
        print(USAGE)
    else:
        sys.exit(f"Error: unknown command {command!r}.\n\n{USAGE}")


@contextmanager
def _short_errors() -> Iterator[None]:
    with stop_on_signals():
        try:
            yield
        except EXPECTED as error:
            message = describe(error)
            launcher = re.search(r"Could not find 'hydra/launcher/(joblib|submitit)", message)
            if launcher:
                message = f"That launcher is an extra: pip install hydra-{launcher[1]}-launcher"
            sys.exit(f"Error: {message}")


def _help(name: str, overrides: list[str]) -> str:
    """Fill in the config's help template. Hydra takes half a second longer to list the groups."""
    with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        config = hydra.compose(name, overrides, return_hydra_config=True)
    groups = ""
    for group in sorted(CONF.iterdir()):
        if group.is_dir() and group.name not in ("hydra", "tuned"):
            options = ", ".join(sorted(path.stem for path in group.glob("*.yaml")))
            groups += textwrap.fill(f"{group.name}: {options}", 100, subsequent_indent="  ") + "\n"
    keys = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    template = string.Template(config.hydra.help.template)
    return template.substitute(APP_CONFIG_GROUPS=groups, CONFIG=OmegaConf.to_yaml(keys)).rstrip()


def _launch(name: str, words: list[str]) -> None:
    if {word for word in words if word.startswith("-")} in ({"-h"}, {"--help"}):
        print(_help(name, [word for word in words if not word.startswith("-")]))
        sys.exit()
    typed = list(sys.argv)

    def job(config: DictConfig) -> None:
        sys.argv[:] = typed  # DDP starts its other processes with these
        run_job(config)

    sys.argv[1:] = words
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises errors, instead of printing them
    hydra.main(str(CONF), name, version_base="1.3")(job)()
