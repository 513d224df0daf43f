"""ArviZ export, plots and HTML reports."""
