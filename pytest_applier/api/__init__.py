"""What a user's own tests call."""
