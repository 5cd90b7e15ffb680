"""Section 3.3 of the paper: training the heads on a frozen backbone."""
