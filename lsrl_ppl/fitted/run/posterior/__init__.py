"""The posterior of a run: its samplers' draws, the effects, their checks, and the groups that ArviZ opens."""
