"""Ovarian-cancer biomarker studies as living data assets."""
