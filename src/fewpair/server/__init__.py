"""`fewpair serve`: the LibreTranslate interface, /classify and a page. See docs/how-to/serve.md."""
