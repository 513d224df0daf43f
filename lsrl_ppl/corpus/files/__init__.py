"""From paths to text: folders, zips, tables, XML and the cache."""
