"""Finding and reading other toolkits' results."""
