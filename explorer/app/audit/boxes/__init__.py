"""Audit's panels for detections."""
