"""The report card: every study of some measures, as one page and as a folder for a paper."""
