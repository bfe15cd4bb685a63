"""Whether a burst's source will repeat: catalogues, derived features, Luo et al.'s study and the shipped model."""
