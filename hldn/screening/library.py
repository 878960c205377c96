"""Stream a file of molecules through a model, into a CSV file."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import dropwhile, islice, takewhile
from pathlib import Path

import numpy as np
from tqdm import tqdm

from hldn.errors import UserError
from hldn.files.molecules import MoleculeFile, Record
from hldn.files.text import is_gzipped
from hldn.files.writer import check_output, csv_writer
from hldn.metrics import Predictions, score
from hldn.screening import conformal
from hldn.screening.job import Job, Tally
from hldn.screening.predictor import Predictor
from hldn.screening.scoring import interval_scores, missing_intervals, unscored_targets
from hldn.workers import ordered_map

CHUNK_ROWS = 1024
MAX_EXPLAINED_ROWS = 10_000


@dataclass(frozen=True)
class Screened:
    metrics: dict[str, float]
    notes: list[str]


def screen(
    predictor: Predictor,
    source: Path,
    output: Path,
    *,
    smiles_column: str | None = None,
    coverage: float = conformal.COVERAGE,
    embeddings: bool = False,
    contributions: Path | None = None,
    workers: int | None = None,
    shard: int = 0,
    shards: int = 1,
) -> Screened:
    """Write each row of `source` with its predictions. See `conf/evaluate.yaml`."""
    if not 0 <= shard < shards:
        raise UserError(f"shard={shard} shards={shards}: shards are numbered 0 to shards - 1.")
    check_output(output, [source])
    output = shard_path(output, shard, shards)
    file = MoleculeFile.open(source, smiles_column)
    records, size = _shard_of(file, shard, shards)
    if contributions is not None and size > MAX_EXPLAINED_ROWS:
        raise UserError(
            f"contributions draws a picture for each row, up to {MAX_EXPLAINED_ROWS:,}. "
            f"{source} has {size:,}: screen it first, then explain the hits."
        )
    job = Job(predictor, file.table, output, coverage, embeddings, contributions)
    chunk_rows = CHUNK_ROWS if contributions is None else CHUNK_ROWS // 32
    chunks = iter(lambda: list(islice(records, chunk_rows)), [])

    tally = Tally()
    with (
        csv_writer(output, job.names, inputs=[source]) as write,
        closing(_finished(job, chunks, workers)) as results,
        tqdm(desc="Predicting", total=size, unit="mol", delay=1, leave=False, smoothing=0.1) as bar,
    ):
        for text, part in results:
            write(text)
            tally.add(part)
            bar.update(part.counts["rows"])
    screened = _summary(predictor, output, tally, coverage)
    if contributions is not None:
        screened.notes.append(f"Pictures of atom contributions: {contributions}")
    return screened


def shard_path(output: Path, shard: int, shards: int) -> Path:
    """hits.csv becomes hits.03-of-16.csv and so on, which sort in the input's order."""
    if shards == 1:
        return output
    suffix = "".join(output.suffixes[-1 - is_gzipped(output) :])
    part = f"{shard:0{len(str(shards))}}-of-{shards}"
    return output.with_name(f"{output.name.removesuffix(suffix)}.{part}{suffix}")


def _shard_of(file: MoleculeFile, shard: int, shards: int) -> tuple[Iterator[Record], int]:
    """A run of consecutive records, and at most how many there are."""
    first = file.table.first_row
    rows = max(file.table.sheet.last_row() + 1 - first, 0)
    start, stop = (first + rows * edge // shards for edge in (shard, shard + 1))
    records = dropwhile(lambda record: record.row < start, file.raw_records())
    return takewhile(lambda record: record.row < stop, records), stop - start


def _finished(
    job: Job, chunks: Iterator[list[Record]], workers: int | None
) -> Generator[tuple[str, Tally], None, None]:
    if job.predictor.device.type == "cpu":
        yield from ordered_map(job, chunks, workers)
    else:  # the workers featurise, and this process alone uses the GPU
        yield from map(job.finish, ordered_map(job.prepare, chunks, workers))


def _summary(predictor: Predictor, output: Path, tally: Tally, coverage: float) -> Screened:
    rows, failed, outside = (int(tally.counts[key]) for key in ("rows", "failed", "outside"))
    metrics: dict[str, float] = {"rows/total": rows, "rows/failed": failed, "rows/outside": outside}
    notes = [
        f"Wrote {rows:,} rows to {output}: {failed:,} failed, "
        f"and {outside:,} are outside the training data."
    ]
    if bad := tally.counts["bad_labels"]:
        notes.append(f"Target cells left unscored: {bad:,}, such as {tally.bad_label}.")
    if tally.y:
        labelled = Predictions(np.concatenate(tally.values), np.concatenate(tally.y))
        scores = score(predictor.spec, labelled) | interval_scores(predictor, labelled, coverage)
        metrics |= {f"input/{name}": value for name, value in scores.items()}
        notes += unscored_targets(predictor.spec, labelled, "the input")
    return Screened(metrics, notes + missing_intervals(predictor, coverage))
