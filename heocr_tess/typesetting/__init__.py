"""A print simulator: text in, worn lines and pages out."""
