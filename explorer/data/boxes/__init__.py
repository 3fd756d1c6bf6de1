"""Reading and pairing detections."""
