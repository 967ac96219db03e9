"""What all lists of results share: indexing, frames, Arrow tables and display."""
