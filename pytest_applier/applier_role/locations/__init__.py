"""What the role and the client make of an item's `template`, `file` and `params`."""
