"""What is learned of the person speaking: the MAPLR updates, and their status."""
