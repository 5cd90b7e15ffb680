"""`harness run --cluster ADDRESS`."""
