"""The manual's Python examples run, and its links lead somewhere."""

import re
import shlex
import sys
from types import ModuleType

import pytest

from hldn.run.train import train
from tests.commands import ROOT, compose

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def run_examples(page):
    module = ModuleType(f"examples_{page}")
    for code in re.findall(r"```python\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.S):
        exec(code, vars(module))
    return module


def test_the_network_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples("graphhldn")
    assert {path.name for path in tmp_path.iterdir()} == {"molecule.png", "tree.png"}


def test_the_propagation_example_runs():
    example = run_examples("propagation")
    assert example.lp.macro_accuracy(example.result.labels, example.truth) > 0.6


def test_the_screening_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{'C' * size}O,{-size / 2}" for size in range(1, 41)]
    (tmp_path / "assay.csv").write_text("\n".join(["smiles,logS", *rows]))
    words = ["dataset=molecules", "dataset.path=assay.csv", "logger=none", "trainer.max_epochs=20"]
    (folder := tmp_path / "outputs" / "RUN").mkdir(parents=True)
    train(compose("train", words), folder)
    result = run_examples("molecules").result
    assert result["logS_pred"][0] > -5 and result["outside_training"][1]


def test_single_run_commands_name_real_groups_and_keys():
    text = "\n".join(page.read_text() for page in PAGES)
    commands = re.findall(r"^python (train|evaluate)\.py (?!-m|sweep=)(.*)", text, re.M)
    assert len(commands) > 8
    for name, words in commands:
        if name == "train" or "dataset." not in words:  # evaluate.py reads those keys itself
            compose(name, shlex.split(words, comments=True))


def test_the_example_model_trains_on_the_example_dataset(evaluate, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "examples_extending", run_examples("extending"))
    config = compose("train", ["logger=none", "trainer=cpu", "trainer.max_epochs=30"])
    config.model = {"_target_": "examples_extending.BagOfAtoms"}
    config.dataset = {"_target_": "examples_extending.Alkanes"}
    metrics = train(config, tmp_path)
    assert metrics["test/r2"] > 0.9
    assert evaluate(f"run={tmp_path}")[1]["test/r2"] == metrics["test/r2"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
