"""Tables as people save them, for every model: files, headings, cells, numbers and clocks."""
