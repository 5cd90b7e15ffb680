"""Correlation filters on VGG features: HCF, DAT, and DAT with online channel selection."""
