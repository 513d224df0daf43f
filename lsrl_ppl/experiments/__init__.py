"""The functions behind the commands: fits, runs, sweeps and what they save."""
