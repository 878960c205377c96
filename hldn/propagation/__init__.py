"""Label a graph from a few seeds, whether neighbours tend to agree or to differ.

Every function takes a graph (a SciPy sparse matrix, a PyG `edge_index` or the result of `as_graph`)
and one integer label per node, with −1 for the unlabelled:

    edges, truth = planted()
    labels = draw_seeds(truth, 0.01)
    linbp(edges, labels).labels
"""

from hldn.propagation.cleaning import as_graph
from hldn.propagation.compatibility import skewed
from hldn.propagation.estimators import dce, lce, mce
from hldn.propagation.graph import Graph
from hldn.propagation.labelling import Labelling, PropagationWarning
from hldn.propagation.linear import linbp, sbp
from hldn.propagation.messages import block_model_bp, bp
from hldn.propagation.normalised import harmonic, lgc, pagerank, prior_aware_linbp
from hldn.propagation.paths import path_counts
from hldn.propagation.planted import planted
from hldn.propagation.seeds import NO_LABEL, draw_seeds, macro_accuracy
from hldn.propagation.validation import Choice, holdout, propagation_cv

__all__ = [
    "NO_LABEL",
    "Choice",
    "Graph",
    "Labelling",
    "PropagationWarning",
    "as_graph",
    "block_model_bp",
    "bp",
    "dce",
    "draw_seeds",
    "harmonic",
    "holdout",
    "lce",
    "lgc",
    "linbp",
    "macro_accuracy",
    "mce",
    "pagerank",
    "path_counts",
    "planted",
    "prior_aware_linbp",
    "propagation_cv",
    "sbp",
    "skewed",
]
