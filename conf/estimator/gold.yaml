# The gold standard: H measured on all labels, hidden ones too. For comparison only.
method: gold
