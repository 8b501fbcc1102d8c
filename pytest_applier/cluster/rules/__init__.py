"""What an API server fills in and what it refuses, once field types are right."""
