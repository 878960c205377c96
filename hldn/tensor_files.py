"""Versioned files of plain values and tensors, written whole and read without running code."""

import io
import zipfile
from pathlib import Path
from typing import Any

import torch

from hldn.atomic import atomic_path
from hldn.errors import UserError


def write_tensors(path: Path, contents: dict[str, Any], version: int) -> None:
    buffer = io.BytesIO()  # torch reports a full disk as an obscure RuntimeError
    torch.save(contents | {"format_version": version}, buffer)
    with atomic_path(path) as scratch:
        scratch.write_bytes(buffer.getbuffer())


def read_tensors(path: Path, version: int, kind: str) -> dict[str, Any]:
    """The contents, on the CPU, of a `kind` of file whose format is no newer than `version`."""
    try:
        with zipfile.ZipFile(path) as archive:
            if damaged := archive.testzip():  # torch.load skips these checksums
                raise zipfile.BadZipFile(damaged)
        contents = torch.load(path, map_location="cpu", weights_only=True)
        newer = contents["format_version"] > version
    except PermissionError:
        raise
    except Exception as error:  # unpickling damaged bytes can raise almost anything
        raise UserError(f"{path} is corrupt, or is not an hldn {kind}.") from error
    if newer:
        raise UserError(f"{path} was written by a newer hldn. Upgrade to open it.")
    return contents
