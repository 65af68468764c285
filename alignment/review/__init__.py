"""The page on which a person reviews a LINES folder: served on loopback, or as report.html."""
