"""The encoder and decoder of Teslyuk (2020), and their training."""
