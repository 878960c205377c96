"""What a run on molecules writes."""

from hldn.run.outputs.parity import write_parity
from hldn.run.results import Results


def write(results: Results) -> None:
    write_parity(results)
