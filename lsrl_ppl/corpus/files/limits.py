"""Limits on input. Each lies far above real use, so that only a wrong or hostile file meets it."""

MAX_SENTENCE_TOKENS = 500
MAX_FILE_BYTES = 512 * 2**20
MAX_UNPACKED_BYTES = 8 * 2**30
# A zip member may unpack to this many times its packed size, plus the allowance.
MAX_COMPRESSION = 200
COMPRESSION_ALLOWANCE = 16 * 2**20
MAX_XML_DEPTH = 100
MAX_CACHE_BYTES = 2**30
