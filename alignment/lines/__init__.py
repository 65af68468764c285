"""The LINES folder: records, cache, corrections, review, and ground truth in and out."""
