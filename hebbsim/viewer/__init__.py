"""The window and the pictures. Nothing else imports pygame."""
