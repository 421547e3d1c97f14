"""From the tests that passed to a grade: the weights, and the decisions of people."""
