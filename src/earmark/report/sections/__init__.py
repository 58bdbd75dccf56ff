"""One module a question: its findings in words, tables and pictures."""
