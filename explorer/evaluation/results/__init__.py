"""From evidence to tables: averaging, statistics and storage."""
