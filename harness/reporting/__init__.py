"""Tables, plots, HTML and video."""
