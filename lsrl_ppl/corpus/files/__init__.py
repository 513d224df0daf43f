"""From paths to text: folders, zips, tables, XML. And sentences kept on disk, as in the cache."""
