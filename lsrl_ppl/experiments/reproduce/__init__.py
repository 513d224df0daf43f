"""`lsrl reproduce`: the chapter's tables and figures."""
