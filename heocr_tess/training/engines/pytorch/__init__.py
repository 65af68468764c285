"""The torch engine: Tesseract's own network, trained in batches. Needs the `fast` extra."""
