"""Tool declarations, policy, the broker and the built-ins."""
