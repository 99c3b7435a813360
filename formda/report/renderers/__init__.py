"""One module a format: `file` gives a document as bytes, and `render` as text to embed."""
