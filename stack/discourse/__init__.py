"""Tags the clauses of an experiment's narrative, and groups them by experiment (Dasigi et al., 2017)."""
