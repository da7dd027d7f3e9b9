"""What a study can predict: two classes, several, ordered ones, a number, or the time to an event."""
