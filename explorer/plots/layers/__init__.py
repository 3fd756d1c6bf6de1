"""Evidence as arrays of colours or codes, to lay over a photo."""
