"""Tools on Model Context Protocol servers."""
