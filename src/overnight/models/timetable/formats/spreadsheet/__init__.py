"""Schools as spreadsheets: `reader` reads them, `writing` writes them, `schema` is the format."""
