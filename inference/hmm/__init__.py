"""EM and stochastic variational inference for the HMM program."""
