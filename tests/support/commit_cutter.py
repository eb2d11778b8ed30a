"""Stands before PostgreSQL, and drops the first connection that commits rows of the table t.

Usage: commit_cutter.py before|after|never-delivered    It writes its port to cutter.port.
"""
import asyncio
import os
import pathlib
import sys

cuts = [sys.argv[1]]
lingering = []


async def relay(reader, writer):
    while data := await reader.read(65536):
        writer.write(data)
    writer.close()


async def serve(client, to_client):
    server, to_server = await asyncio.open_connection("127.0.0.1", os.environ["PGPORT"])
    replies = asyncio.create_task(relay(server, to_client))
    has_rows = False
    while data := await client.read(65536):
        has_rows |= b'."t" (' in data and b"COPY" in data
        if has_rows and cuts and b"COMMIT\0" in data:
            when = cuts.pop()
            replies.cancel()
            await asyncio.wait([replies])
            if when == "after":
                to_server.write(data)
                await server.read(1)
            to_client.close()
            if when == "never-delivered":
                return lingering.append(to_server)
            break
        to_server.write(data)
    to_server.close()


async def main():
    listener = await asyncio.start_server(serve, "127.0.0.1", 0)
    pathlib.Path("cutter.port").write_text(str(listener.sockets[0].getsockname()[1]))
    await listener.serve_forever()


asyncio.run(main())
