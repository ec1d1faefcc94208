"""A WebSocket server that converts several callers at once. It listens on this computer only.

    pip install websockets
    python examples/websocket_server.py --port 8765

A caller sends binary messages of mono 16-bit samples at 48 kHz, and gets as many back for each.
The text `flush` asks for the samples still inside. Any other text names the voice to change to.
"""

import argparse
import asyncio

import numpy as np
from websockets.asyncio.server import ServerConnection, serve
from websockets.frames import CloseCode

import livevc

RATE = 48_000
# Loaded once, so that all callers share the weights, and none can name a file.
VOICES = {name: livevc.load_voice(name) for name in ("cedar", "willow", "oak", "hazel")}


def answer(converter: livevc.Converter, message: bytes | str) -> bytes | None:
    if isinstance(message, bytes):
        return converter.process(np.frombuffer(message, np.int16)).tobytes()
    if message == "flush":
        return converter.flush().tobytes()
    converter.set_voice(VOICES[message])
    return None


async def call(caller: ServerConnection) -> None:
    converter = await asyncio.to_thread(livevc.Converter, VOICES["cedar"], RATE)
    async for message in caller:
        try:
            # Conversion releases the interpreter's lock, so callers use every core.
            reply = await asyncio.to_thread(answer, converter, message)
        except (KeyError, ValueError):
            await caller.close(CloseCode.UNSUPPORTED_DATA, "Send whole samples, or a voice's name.")
            return
        if reply is not None:
            await caller.send(reply)


async def main(port: int) -> None:
    livevc.Converter(VOICES["cedar"], RATE).flush()  # the first start compiles
    # A web page would send an origin, and is turned away.
    async with serve(call, "127.0.0.1", port, origins=[None], compression=None) as server:
        print(f"ws://127.0.0.1:{next(iter(server.sockets)).getsockname()[1]}", flush=True)
        await server.serve_forever()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--port", type=int, default=8765)
    asyncio.run(main(parser.parse_args().port))
