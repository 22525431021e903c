"""Reviews through `revdeck mcp` with the official SDK. Arguments: PROGRAM MODE FINDING."""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters
from mcp.types import Implementation


async def main(program, mode, finding):
    server = StdioServerParameters(command=program, args=["mcp"], env=dict(os.environ))
    me = Implementation(name="sdk", version="1")
    async with Client(server, mode=mode, client_info=me) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result
            print(result.content[0].text)
            return result.content[0].text

        print("protocol", client.protocol_version)
        print(*(tool.name for tool in (await client.list_tools()).tools))
        await call("list_changes")
        await call("read_diff")
        thread = (await call("report_finding", **json.loads(finding))).split()[-1].rstrip(".")
        await call("reply", id=thread, body="On it.")
        await call("list_comments", all=True)
        await call("mark_fixed", id=thread)
        await call("list_plans")
        assert (await client.call_tool("reply", {"id": thread})).is_error


asyncio.run(main(*sys.argv[1:]))
