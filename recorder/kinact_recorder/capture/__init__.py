"""Recording, trimming and checking of takes."""
