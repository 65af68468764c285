"""How far a reading is from its reference."""
