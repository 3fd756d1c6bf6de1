"""One module for each lesson. Its `SCREENS` are in the order in which they are taught."""
