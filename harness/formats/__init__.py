"""Text and binary files of regions: a strict reader for what we wrote, and a lenient one for what people bring."""
