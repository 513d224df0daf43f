"""Latent BabySRL and unsupervised role induction as probabilistic programs."""

from pkgutil import extend_path

__version__ = "0.1.0"

# In a checkout, models/, inference/ and cli/ sit beside this folder and are mapped into it.
__path__ = extend_path(__path__, __name__)
