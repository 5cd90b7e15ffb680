"""Tables for the terminal, papers and spreadsheets."""
