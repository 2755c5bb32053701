"""Drawing turns to code, coding sheets and the review screen."""
