"""The command line. Heavy libraries load only once a job starts, so `--help` is quick."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from omegaconf import DictConfig
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from hldn.errors import UserError

_PACKAGE = Path(__file__).parent
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"

USAGE = """\
usage: hldn COMMAND [key=value ...]

  train      train a model:          hldn train model=hldn dataset=aqsol
  evaluate   score or use a model:   hldn evaluate run=outputs/RUN

`hldn COMMAND --help` lists a command's keys and choices."""


def train() -> None:
    def job(config: DictConfig, folder: Path) -> object:
        from hldn.run.train import train

        return train(config, folder)

    _launch("train", job)


def evaluate() -> None:
    def job(config: DictConfig, folder: Path) -> object:
        from hldn.run.evaluate import evaluate

        return evaluate(config, folder)

    # The dataset's keys come from the run, so Hydra has not heard of them.
    sys.argv[1:] = [re.sub(r"^dataset\.", "++dataset.", word) for word in sys.argv[1:]]
    _launch("evaluate", job)


def main() -> None:
    commands = {"train": train, "evaluate": evaluate}
    command = sys.argv.pop(1) if len(sys.argv) > 1 else "--help"
    if command in commands:
        commands[command]()
    elif command in ("-h", "--help"):
        print(USAGE)
    else:
        sys.exit(f"Error: unknown command {command!r}.\n\n{USAGE}")


def _launch(name: str, job: Callable[[DictConfig, Path], object]) -> None:
    def in_folder(config: DictConfig) -> object:
        folder = Path(HydraConfig.get().runtime.output_dir)
        try:
            return job(config, folder)
        finally:
            with suppress(OSError):
                folder.rmdir()  # only if the job wrote nothing

    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises errors, instead of printing them
    try:
        hydra.main(str(CONF), name, version_base="1.3")(in_folder)()
    except MissingMandatoryValue as error:
        sys.exit(f"Error: this needs {error.full_key}=...")
    except (UserError, HydraException, OmegaConfBaseException, OSError) as error:
        message = re.split(r"\n\s*(?:Config search path|full_key):", str(error))[0]
        sys.exit(f"Error: {message.strip()}")
