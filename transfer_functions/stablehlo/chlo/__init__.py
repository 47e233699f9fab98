"""`chlo`: the ops that frontends write, and that decompose into StableHLO."""
