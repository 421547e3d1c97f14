"""Load a student's module and drive it: in this process, or in a child behind a pipe."""
