"""The measure lab: how a measure responds, where it breaks, what it adds and what it costs."""
