import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from hldn.data.cache import cached
from hldn.data.downloads import Download
from hldn.errors import UserError

CONTENT = b"smiles,y\nCCO,1\n"
CHECKSUM = f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("HLDN_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("HLDN_DATA_MIRROR", raising=False)
    return tmp_path / "data"


@pytest.fixture
def server(tmp_path):
    (tmp_path / "good.csv").write_bytes(CONTENT)
    (tmp_path / "bad.csv").write_bytes(CONTENT[:-3])
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_file_is_downloaded_once(server, root, tmp_path):
    download = Download("set/table.csv", f"{server}/good.csv", CHECKSUM)
    assert download.fetch().read_bytes() == CONTENT
    (tmp_path / "good.csv").unlink()
    assert download.fetch() == root / "set/table.csv"


@pytest.mark.parametrize(("name", "cause"), [("bad.csv", "checksum"), ("gone.csv", "HTTPError")])
def test_a_failed_download_says_what_to_put_where(server, root, name, cause):
    with pytest.raises(UserError, match=cause) as error:
        Download("set/table.csv", f"{server}/{name}", CHECKSUM).fetch()
    assert f"{server}/{name}" in str(error.value)
    assert str(root / "set/table.csv") in str(error.value)
    assert not list((root / "set").iterdir())


def test_the_mirror_comes_first_and_is_verified(server, tmp_path, monkeypatch):
    monkeypatch.setenv("HLDN_DATA_MIRROR", str(tmp_path))
    assert Download("good.csv", f"{server}/gone.csv", CHECKSUM).fetch() == tmp_path / "good.csv"
    with pytest.raises(UserError, match="corrupt"):
        Download("bad.csv", f"{server}/good.csv", CHECKSUM).fetch()


def test_the_cache_follows_its_key_and_survives_damage(root):
    def value(key, fresh):
        return cached("test", key, lambda: {"a": np.array(fresh)})["a"]

    assert [value("x", 1), value("x", 2), value("y", 3)] == [1, 1, 3]
    for path in (root / "cache").iterdir():
        path.write_bytes(path.read_bytes()[:40])
    assert [value("x", 4), value("x", 5)] == [4, 4]
