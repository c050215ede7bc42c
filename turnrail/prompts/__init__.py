"""Templates, wording, and the assembly of a prompt within its budget."""
