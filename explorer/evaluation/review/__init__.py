"""Reviewing ground truth: finding suspects, flagging images, and leaving them out."""
