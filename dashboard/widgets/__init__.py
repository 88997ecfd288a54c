"""What several pages draw, and their link to the visitor's workspace."""
