"""The HMM that clusters words."""
