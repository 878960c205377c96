import pytest
import torch

from hldn.errors import UserError
from hldn.models.saving import SavedModel, build_model, load_model
from tests.strategies import pack, spec_for

BLUEPRINT = {"_target_": "hldn.models.hldn.GraphHLDN", "width": 8}


@pytest.fixture
def saved(tmp_path):
    saved = SavedModel(build_model(BLUEPRINT, spec_for("graph"), 2).eval(), BLUEPRINT, {})
    saved.save(tmp_path)
    return saved


def rewrite(folder, **changes):
    path = folder / "model.pt"
    torch.save(torch.load(path) | changes, path)


def test_a_loaded_model_predicts_the_same(saved, tmp_path):
    batch = pack([4], [[(0, 1), (1, 2), (1, 3)]]).batch()
    loaded = load_model(tmp_path).model
    assert loaded.spec == saved.model.spec
    assert torch.equal(loaded(batch), saved.model(batch))


@pytest.mark.parametrize("damage", ["empty", "truncated", "one_weight"])
def test_damage_is_noticed(saved, tmp_path, damage):
    path = tmp_path / "model.pt"
    content = bytearray(path.read_bytes())
    if damage == "one_weight":
        content[content.index(next(saved.model.parameters()).detach().numpy().tobytes())] ^= 1
    else:
        del content[0 if damage == "empty" else len(content) // 2 :]
    path.write_bytes(content)
    with pytest.raises(UserError, match="corrupt"):
        load_model(tmp_path)


def test_a_newer_format_is_named(saved, tmp_path):
    rewrite(tmp_path, format_version=99)
    with pytest.raises(UserError, match="newer hldn"):
        load_model(tmp_path)


@pytest.mark.parametrize(
    "target", ["os.makedirs", "hldn.models.saving.Path", "hldn.atomic.os.mkdir"]
)
def test_a_file_cannot_name_a_callable(saved, tmp_path, target):
    rewrite(tmp_path, model={"_target_": target})
    with pytest.raises(UserError, match="not a known Model"):
        load_model(tmp_path)


def test_a_pickled_call_is_not_made(saved, tmp_path):
    class Call:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    rewrite(tmp_path, extras=Call())
    with pytest.raises(UserError, match="not an hldn model file"):
        load_model(tmp_path)
    assert not (tmp_path / "made").exists()
