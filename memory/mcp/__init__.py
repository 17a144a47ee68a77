"""`memory mcp`: the notes as tools, over the Model Context Protocol."""
