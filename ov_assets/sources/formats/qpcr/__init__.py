"""Real-time PCR: from instruments' exports to wells, and from wells to relative expression."""
