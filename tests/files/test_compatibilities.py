import numpy as np
import pytest

from hldn.errors import UserError
from hldn.files.compatibilities import read_compatibilities

CLASSES = ("buyer", "seller")


@pytest.mark.parametrize(
    "text",
    [
        "0.1,0.9\n0.7,0.3\n",
        "# mine\n0.1 0.9\n\n0.7 0.3\n",
        "class,buyer,seller\nbuyer,0.1,0.9\nseller,0.7,0.3\n",
        "My H;;\n;Seller;Buyer\nBuyer;0,9;0,1\nSeller;0,3;0,7\n",
        "seller\tbuyer\n0.3\t0.7\n0.9\t0.1\n",
        "seller,0.3,0.7,\nbuyer,0.9,0.1,\n",
    ],
)
def test_every_layout_gives_h_in_the_order_of_the_classes(tmp_path, text):
    (path := tmp_path / "h.csv").write_text(text)
    np.testing.assert_allclose(read_compatibilities(path, CLASSES), [[0.1, 0.9], [0.7, 0.3]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0.1,0.9\n", "2 rows of 2 numbers"),
        ("0.1,0.9\n0.7,many\n", "'many'"),
        ("buyer,broker\n0.1,0.9\n0.7,0.3\n", "buyer, broker"),
        ("1,0,0\n0,1,0\n0,0,1\n", "names the classes"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(tmp_path, text, cause):
    (path := tmp_path / "h.csv").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_compatibilities(path, CLASSES)
