"""HMM: the chapter's sparse Dirichlet priors, which are also the defaults."""

from lsrl_ppl.models.hmm import program

initial_prior = program.initial_prior
transition_prior = program.transition_prior
emission_prior = program.emission_prior
