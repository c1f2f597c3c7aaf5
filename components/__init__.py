"""What entities carry: thin handles on pool rows."""
