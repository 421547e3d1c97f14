"""A module in another process, which a scenario plays as if it were in this one.

Only the grader uses this, and only on POSIX. Read it from the bottom up: `channel` carries lines of
JSON, `mirror` turns values into JSON and back, `peer` makes calls of them, and `child` and `remote`
are the two ends. The judge trusts nothing that it reads: it runs no code and opens nothing on the
child's say, but for the functions and the public attributes that a scenario handed over.
"""
