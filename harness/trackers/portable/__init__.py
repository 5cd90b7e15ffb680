"""What also runs in a tracker's own environment: Python 3.7 or later, with NumPy and without the harness.

It is loaded there under another name, so its modules import each other relatively, and nothing else of ours.
"""
