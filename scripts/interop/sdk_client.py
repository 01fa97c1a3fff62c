"""Lists and calls a tool with the official Python SDK: sdk_client.py BINARY MODE."""

import asyncio
import sys

from mcp import Client, StdioServerParameters


async def main(binary: str, mode: str) -> None:
    async with Client(StdioServerParameters(command=binary, args=["serve"]), mode=mode) as client:
        listing = await client.list_tools()
        assert "test_simple_text" in [tool.name for tool in listing.tools]
        print(await client.call_tool("test_simple_text", {}))


asyncio.run(main(*sys.argv[1:]))
