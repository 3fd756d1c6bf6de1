"""The course. Each screen is defined once, with no widgets, for the app, a notebook and the offline file."""
