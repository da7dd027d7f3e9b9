"""The page ``/explore`` of ``ov ui``: ``ov km`` and ``ov plot`` for people who use no terminal."""
