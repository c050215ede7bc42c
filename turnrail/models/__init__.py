"""Model clients and the embedded runtime."""
