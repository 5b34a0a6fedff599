"""What calls cost, and the budget that bounds them."""
