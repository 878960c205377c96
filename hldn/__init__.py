"""Long-range learning on graphs: GraphHLDN and label propagation in one framework."""
