"""Line images in, text out."""
