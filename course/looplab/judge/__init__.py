"""Play a scenario down both paths, compare the runs, and explain what differs."""
