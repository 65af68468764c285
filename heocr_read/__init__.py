"""Page images in, lines and text out."""
