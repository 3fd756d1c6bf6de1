"""Edge maps of parcels."""
