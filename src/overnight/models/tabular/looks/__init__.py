"""What a workbook says by its looks, which Calamine does not read."""
