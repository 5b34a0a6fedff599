"""Search by meaning on this machine: a small transformer, run with numpy."""
