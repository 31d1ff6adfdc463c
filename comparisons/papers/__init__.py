"""The experiments of Hjorth (1999) and Roweis (2003). They write docs/reproductions.md."""
