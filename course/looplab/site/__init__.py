"""The site: its MkDocs hook, which imports no SDK and no exercise, its server and replays."""
