"""`fewpair serve`: the LibreTranslate interface, /classify and a page. See docs/serve.md."""
