import itertools
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.commands import compose

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def data_dir(tmp_path_factory):
    """Keeps downloads and caches out of the checkout."""
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("data")
        patch.setenv("HLDN_DATA_DIR", str(folder))
        yield folder


@pytest.fixture(scope="session")
def mirror():
    if not os.environ.get("HLDN_DATA_MIRROR"):
        pytest.skip("needs the public data: set HLDN_DATA_MIRROR")
    return Path(os.environ["HLDN_DATA_MIRROR"])


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory):
    numbers = itertools.count()
    return lambda: tmp_path_factory.mktemp(f"run{next(numbers)}_")


@pytest.fixture(scope="session")
def train(new_folder):
    """Train in this process, on the CPU and with no logger; gives (folder, metrics)."""
    from hldn.run.train import train

    def run(*overrides):
        folder = new_folder()
        return folder, train(compose("train", ["logger=none", "trainer=cpu", *overrides]), folder)

    return run


@pytest.fixture(scope="session")
def evaluate(new_folder):
    from hldn.run.evaluate import evaluate

    def run(*overrides):
        folder = new_folder()
        overrides = ["++" + word if word.startswith("dataset.") else word for word in overrides]
        return folder, evaluate(compose("evaluate", ["device=cpu", *overrides]), folder)

    return run
