"""The Latent BabySRL learner."""
