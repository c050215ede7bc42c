"""Words, sentences and statements, in English and Chinese."""
