"""Checks an answer's claims: `judging` with a model, `lexical` without."""
