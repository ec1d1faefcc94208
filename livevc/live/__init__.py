"""Devices to devices: the callback, streams, reconnecting, recording and remote control."""
