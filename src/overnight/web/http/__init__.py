"""What the API and the pages share: access, request bodies, paging and errors."""
