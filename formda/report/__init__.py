"""Tables and summaries, and one renderer for each format. Nothing here knows statistics."""
