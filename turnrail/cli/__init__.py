"""The turnrail command."""
