"""Finding a page's lines, and the order in which they are read."""
