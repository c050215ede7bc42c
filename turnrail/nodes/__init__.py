"""One module for each state of a turn, and the planner."""
