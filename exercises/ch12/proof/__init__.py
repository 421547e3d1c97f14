"""The proof's machinery: scripts, the ways to play them, and the lesson's demonstrations."""
