"""What any driver gets: its tests, early evaluation, changed values, secrets and results."""
