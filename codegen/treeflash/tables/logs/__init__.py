"""Serial logs: what each line says, and which lines hold no reading."""
