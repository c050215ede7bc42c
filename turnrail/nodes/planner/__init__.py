"""Planning: skills, routing, and the plan that a turn follows."""
