"""One module a format: `files` gives a document as bytes by path, and `render` as text to embed."""
