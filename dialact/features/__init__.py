"""From turns to numbers: encoders, context and turn structure."""
