"""From files to evidence: tasks, workers and the cache."""
