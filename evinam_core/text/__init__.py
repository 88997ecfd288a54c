"""Numbers and sentences, written for people."""
