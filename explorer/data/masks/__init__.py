"""What decoded pixels mean: maps, masks and labels."""
