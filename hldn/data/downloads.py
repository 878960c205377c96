"""Public files: from `data/`, from a mirror folder, or from their publishers."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from hldn.errors import UserError

CONNECT_AND_READ_SECONDS = (4, 30)


def data_root() -> Path:
    return Path(os.environ.get("HLDN_DATA_DIR") or "data").absolute()


@dataclass(frozen=True)
class Download:
    """One public file.

    Attributes:
        name: Its path under `data/`, and under `HLDN_DATA_MIRROR`.
        checksum: `algorithm:digest`, or None where the publisher's bytes are not known.
    """

    name: str
    url: str
    checksum: str | None

    def fetch(self) -> Path:
        """Return a verified copy, downloading it only if there is none."""
        target = data_root() / self.name
        mirror = os.environ.get("HLDN_DATA_MIRROR")
        for path in [Path(mirror, self.name), target] if mirror else [target]:
            if path.is_file():
                self._verify(path)
                return path
        self._download(target)
        return target

    def _verify(self, path: Path) -> None:
        if self.checksum is None:
            return
        algorithm, expected = self.checksum.split(":")
        with path.open("rb") as file:
            if hashlib.file_digest(file, algorithm).hexdigest() != expected:
                raise UserError(
                    f"{path} is corrupt: its checksum is wrong. Delete it, or replace it with "
                    f"{self.url}"
                )

    def _download(self, target: Path) -> None:
        import pooch

        pooch.get_logger().setLevel("WARNING")
        downloader = pooch.HTTPDownloader(progressbar=True, timeout=CONNECT_AND_READ_SECONDS)
        try:
            pooch.retrieve(
                self.url, self.checksum, target.name, target.parent, downloader=downloader
            )
        except (OSError, ValueError) as error:
            cause = type(error).__name__ if isinstance(error, OSError) else "wrong checksum"
            raise UserError(
                f"Could not download {self.url} ({cause}). Save that file as {target}, "
                f"or set HLDN_DATA_MIRROR to a folder that holds {self.name}."
            ) from error
