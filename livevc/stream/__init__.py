"""The per-frame kernel, the object that owns its memory, and `Converter`."""
