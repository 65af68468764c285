"""Pages of lines in the formats that other tools read."""
