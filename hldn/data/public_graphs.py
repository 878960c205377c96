"""Public node classification graphs. Only their edges and labels are used, never node features."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pydantic import NonNegativeInt

from hldn.data.cache import Arrays, cached
from hldn.data.downloads import Download, data_root
from hldn.data.graph_base import Fraction, LabelledGraph, PartlyLabelled
from hldn.errors import UserError

EMAIL = "email_eu_core"
EMAIL_URL = "https://snap.stanford.edu/data"
#: The PyG loader of each graph, and its folder under `graphs/`.
SOURCES = {
    "cora": ("Planetoid", "Cora"),
    "citeseer": ("Planetoid", "CiteSeer"),
    "pubmed": ("Planetoid", "pubmed"),
    "texas": ("WebKB", "texas"),
    "cornell": ("WebKB", "cornell"),
    "wisconsin": ("WebKB", "wisconsin"),
    "actor": ("Actor", "actor"),
    "minesweeper": ("HeterophilousGraphDataset", "minesweeper"),
    "tolokers": ("HeterophilousGraphDataset", "tolokers"),
    EMAIL: ("EmailEUCore", EMAIL),
}
#: A local copy may be an edge file and a label file instead of PyG's raw files.
TABLES = (
    ("edges.csv", "labels.csv"),
    ("raw/email-Eu-core.txt", "raw/email-Eu-core-department-labels.txt"),
)


class PublicGraph(PartlyLabelled):
    """One of `SOURCES`: from `HLDN_DATA_MIRROR/graphs/`, `data/graphs/`, or its publisher."""

    def __init__(self, name: str, label_fraction: Fraction = 0.1, seed: NonNegativeInt = 0) -> None:
        super().__init__(label_fraction, seed)
        if name not in SOURCES:
            raise UserError(f"dataset.name must be one of {', '.join(SOURCES)}, not {name}.")
        self.source = name

    def read(self) -> LabelledGraph:
        roots = filter(None, [os.environ.get("HLDN_DATA_MIRROR"), data_root()])
        folders = (Path(root, "graphs", SOURCES[self.source][1]) for root in roots)
        local = next(filter(Path.is_dir, folders), None)
        arrays = cached(self.source, str(local), lambda: self._arrays(local))
        return LabelledGraph(arrays["edges"], arrays["labels"])

    def _arrays(self, local: Path | None) -> Arrays:
        for names in TABLES:
            if local and all((local / name).is_file() for name in names):
                return _from_tables([local / name for name in names])
        if self.source == EMAIL:  # PyG's loader would need pandas for these two plain tables
            files = (f"{Path(name).name}.gz" for name in TABLES[1])
            downloads = (Download(f"graphs/{EMAIL}/{f}", f"{EMAIL_URL}/{f}", None) for f in files)
            return _from_tables([download.fetch() for download in downloads])
        return self._from_pyg(local)

    def _from_pyg(self, local: Path | None) -> Arrays:
        from torch_geometric import datasets

        loader, folder = SOURCES[self.source]
        # PyG writes beside its raw files, which a read-only mirror and parallel jobs do not allow.
        with tempfile.TemporaryDirectory() as root:
            raw = Path(root, folder, "raw")
            raw.mkdir(parents=True)
            for file in local.glob("raw/*") if local else ():
                shutil.copyfile(file, raw / file.name)
            arguments = (str(raw.parent),) if loader == "Actor" else (root, folder)
            try:
                graph = getattr(datasets, loader)(*arguments)[0]
            except OSError as error:
                raise UserError(
                    f"Could not download {self.source} ({type(error).__name__}). Put the raw files "
                    f"of PyG's {loader} in {data_root() / 'graphs' / folder / 'raw'}, or set "
                    f"HLDN_DATA_MIRROR to a folder that holds graphs/{folder}/raw."
                ) from error
        return {"edges": graph.edge_index.numpy(), "labels": graph.y.numpy()}


def _from_tables(files: Sequence[Path]) -> Arrays:
    from hldn.files.edge_lists import read_edge_list

    graph = read_edge_list(*files)
    return {"edges": graph.edges, "labels": graph.labels}
