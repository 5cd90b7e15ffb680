"""SiamMCF, from "Multiple Context Features in Siamese Networks for Visual Object Tracking"."""
