"""`run.json`: what a folder's run is, written before the run starts."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

from hydra.conf import HydraConf
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from hldn.atomic import write_text
from hldn.errors import UserError

FORMAT_VERSION = 1
RECORD, CONFIG, CHECKPOINT, MODEL = "run.json", "config.yaml", "last.ckpt", "model.pt"
METRICS, ERROR = "metrics.json", "error.txt"

#: Keys and groups that say where and how a run is carried out, and not what it computes.
INCIDENTAL = re.compile(
    r"(logger|hydra)\b.*|resume|sweep|tuned|device|workers|trainer(\.accelerator)?"
)
#: Keys whose values name a file or a run that a job reads.
INPUTS = re.compile(r"init_from|run|input|.*\.(path|edges|labels)")


def flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        name = f"{prefix}{key}"
        flat |= flatten(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return flat


def key_of(override: str) -> str:
    return override.lstrip("+~").partition("=")[0]


def read_metrics(folder: Path) -> dict[str, float] | None:
    """A finished run's metrics, or None if it has not finished."""
    try:
        numbers = json.loads((folder / METRICS).read_bytes())
        return {key: float("nan" if n is None else n) for key, n in numbers.items()}
    except FileNotFoundError:
        return None
    except (ValueError, TypeError, AttributeError) as error:
        raise UserError(f"{folder / METRICS} is corrupt.") from error


@dataclass
class Record:
    """Enough to resume a run, to recognise it again, and to compare it with others.

    Attributes:
        config: Resolved, with the paths of inputs made absolute.
        choices: The option taken from each config group.
        inputs: The name and checksum of each file that the config names, by key.
        sweep: The name of the sweep's folder.
        metric: The validation metric that selects the model, once the data are loaded.
    """

    command: str
    config: dict[str, Any]
    choices: dict[str, str]
    overrides: list[str]
    inputs: dict[str, str]
    sweep: str | None = None
    metric: str | None = None
    format_version: int = FORMAT_VERSION

    @classmethod
    def of(cls, config: DictConfig, hydra: HydraConf) -> Self:
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        choices = {
            group.partition("@")[0]: option
            for group, option in hydra.runtime.choices.items()
            if option and not INCIDENTAL.fullmatch(group)
        }
        sweep = Path(hydra.sweep.dir).resolve().name if hydra.mode == RunMode.MULTIRUN else None
        overrides = list(map(str, OmegaConf.to_container(hydra.overrides.task) or ()))
        inputs = checksum_inputs(values)
        return cls(str(hydra.job.config_name), values, choices, overrides, inputs, sweep)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        path = folder / RECORD
        if not path.exists():
            return None
        import pydantic

        try:
            fields = json.loads(path.read_bytes())
            if fields["format_version"] <= FORMAT_VERSION:
                return pydantic.TypeAdapter(cls).validate_python(fields)
        except (ValueError, TypeError, KeyError) as error:
            raise UserError(f"{path} is corrupt, or is not hldn's.") from error
        raise UserError(f"{path} was written by a newer hldn. Upgrade to open it.")

    def save(self, folder: Path) -> None:
        write_text(folder / RECORD, json.dumps(asdict(self), indent=2) + "\n")

    @cached_property
    def settings(self) -> dict[str, Any]:
        """All that decides the results, flat. Inputs count by content, wherever they lie."""
        flat = {k: v for k, v in flatten(self.config).items() if not INCIDENTAL.fullmatch(k)}
        return self.choices | flat | self.inputs

    @property
    def identity(self) -> str:
        return json.dumps(self.settings, sort_keys=True)

    def difference(self, earlier: "Record") -> str | None:
        """The first setting in which an earlier run differs from this one, in words."""
        for key in earlier.settings | self.settings:
            then, now = (json.dumps(record.settings.get(key)) for record in (earlier, self))
            if then != now:
                return f"{key} was {then}, and is now {now}"
        return None


def checksum_inputs(config: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """For `Record.inputs`. Also makes the paths in `config` absolute."""
    inputs: dict[str, str] = {}
    for name, value in config.items():
        key = f"{prefix}{name}"
        if isinstance(value, dict):
            inputs |= checksum_inputs(value, f"{key}.")
        elif isinstance(value, str) and INPUTS.fullmatch(key):
            path = Path(value).expanduser().absolute()
            source = path / MODEL if path.is_dir() else path
            if source.is_file():
                digest = _checksum(source, source.stat().st_mtime_ns, source.stat().st_size)
                config[name], inputs[key] = str(path), f"{path.name} (checksum {digest[:12]})"
    return inputs


@cache
def _checksum(path: Path, *_version: int) -> str:
    """Cached, since every job of a sweep names the same file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
