"""What a reviewer needs of one study, in one file: ``ov bundle``, ``ov verify``, and ``ov predict`` for such a file."""
