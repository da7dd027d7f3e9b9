"""What the published results say of one gene. It reads the warehouse, and feeds no study."""
