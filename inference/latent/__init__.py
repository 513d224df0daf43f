"""Any Pyro prior on the weights: fitting its sites, and the posterior of an effect."""
