import numpy as np
import pytest
from matplotlib.image import imread

from hldn.data.trees import TreeTask
from hldn.drawing import COLOURS, draw_graph, draw_molecule
from hldn.errors import UserError


def test_the_ancestor_is_learned_on_small_trees_and_found_in_large_ones(train, evaluate):
    small = ["dataset.val_trees=100", "dataset.test_nodes=100", "dataset.test_trees=50"]
    run, metrics = train("dataset=lca", "trainer.max_epochs=2", *small)
    assert metrics["test/exact"] > 0.95
    assert metrics["test/trivial_accuracy"] == 0
    for shape in ("uniform", "star"):
        large = ["dataset.test_nodes=5000", "dataset.test_trees=10", f"dataset.test_shape={shape}"]
        assert evaluate(f"run={run}", *large)[1]["test/exact"] >= 0.8


def test_splits_have_the_stated_sizes_and_share_no_trees():
    data = TreeTask("vertex_cover", trees_per_epoch=1000)
    largest = {name: graphs.node_counts.max() for name, graphs in data.splits.items()}
    assert largest["train"] == largest["val"] == largest["test"] == 100
    assert 9000 < largest["test_large"] <= 10_000
    draws = [*data.splits.values(), data.training_graphs(1)]
    assert len({graphs.node_counts[:20].tobytes() for graphs in draws}) == len(draws)

    stars = TreeTask("lca", test_nodes=500, test_trees=3, test_shape="star")
    assert stars.scored_splits == ["val", "test"]
    assert stars.splits["test"].node_counts.tolist() == [500] * 3
    assert np.bincount(stars.splits["test"].edges[:499].ravel()).max() == 499


def colours_in(path):
    pixels = imread(path)
    return sum((np.abs(pixels - colour).max(axis=2) < 0.005).sum() > 200 for colour in COLOURS)


def test_a_drawing_has_a_colour_for_each_chain(tmp_path):
    draw_graph(np.array([[0, 0, 0, 1], [1, 2, 3, 4]]), tmp_path / "tree.png", root=0)
    assert colours_in(tmp_path / "tree.png") == 3
    draw_molecule("C.[Na+]", tmp_path / "atoms.png")
    assert colours_in(tmp_path / "atoms.png") == 2
    for smiles, cause in (("C" * 201, "201"), ("", "no SMILES")):
        with pytest.raises(UserError, match=cause):
            draw_molecule(smiles, tmp_path / "never.png")
