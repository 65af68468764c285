"""Training the bundled line finder on typeset pages. Needs the `fast` extra."""
