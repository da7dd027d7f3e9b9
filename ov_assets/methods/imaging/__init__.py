"""From voxels to features."""
