"""What the owner sees, on the page and in the terminal alike."""
