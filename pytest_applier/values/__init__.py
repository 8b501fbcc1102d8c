"""What every part shares: values with their history, unknowns, trails and findings."""
