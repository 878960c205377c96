"""Words of a command line: users', reworded where Hydra would turn them down, and our own."""

import re
import shlex
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString

MULTIRUN = ("-m", "--multirun")
#: Which keys these groups have depends on the option chosen.
_CHOSEN_KEY = re.compile(r"(dataset|model|estimator)\.[\w.]+=.", re.DOTALL)


def for_training(words: list[str]) -> list[str]:
    if resumes := [word for word in words if re.match(r"resume=(?!null$).", word)]:
        # The run stays in its folder, unless a later word names another. Its keys come from there.
        words = [f"++{word}" if _CHOSEN_KEY.match(word) else word for word in words]
        words = [resumes[-1].replace("resume", "hydra.run.dir", 1), *words]
    # Hydra sees that a sweep file turns on multirun only if the rest of the command has no error.
    has_sweep_file = any(re.match(r"sweep=(?!null$)", word) for word in words)
    if has_sweep_file and not any(word.startswith("-") for word in words):
        words = ["-m", *words]
    return _flag_first(list(map(_doubled, words)) if set(words) & set(MULTIRUN) else words)


def for_evaluation(words: list[str]) -> list[str]:
    """The dataset's keys come from the run, so Hydra has not heard of them."""
    return _flag_first([re.sub(r"^dataset\.", "++dataset.", word) for word in words])


def _flag_first(words: list[str]) -> list[str]:
    """Hydra's parser takes no flag between two overrides."""
    return sorted(words, key=lambda word: word not in MULTIRUN)


def _doubled(word: str) -> str:
    """`key=value,value`, which Hydra leaves to a sweep's jobs.

    It first tries a single value on the default model and dataset, which may lack the key.
    """
    if (
        _CHOSEN_KEY.match(word)
        and not OverridesParser.create().parse_override(word).is_sweep_override()
    ):
        return f"{word},{word.partition('=')[2]}"
    return word


def undoubled(word: str) -> str:
    twice = re.fullmatch(r"([^=]+=(.+)),\2", word, re.DOTALL)
    return twice[1] if twice else word


def quoted(text: str) -> str:
    """As a value in Hydra's override grammar."""
    plain = re.fullmatch(r"[\w./-]+", text, re.ASCII)
    return text if plain else QuotedString(text, Quote.double).with_quotes()


def override(key: str, path: Path) -> str:
    """`key=path`, ready to paste into a shell."""
    return shlex.quote(f"{key}={quoted(str(path))}")
