"""What a set of results says about the population: type fractions, parameters, and clusters."""
