"""`harness check`: what a copy of a dataset holds, how it is read and what is wrong with it."""
