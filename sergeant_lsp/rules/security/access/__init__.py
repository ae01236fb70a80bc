"""Routes, the guards that protect them, and the rules that miss a guard."""
