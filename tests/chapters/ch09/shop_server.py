"""A server made with the `mcp` package, whose tools come one to a page."""

import os

import anyio
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

NAMES = ["echo", "photo", "sold_out", "refused", "crash"]
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}}


async def list_tools(context, params):
    page = int(params.cursor) if params and params.cursor else 0
    tool = types.Tool(name=NAMES[page], description=f"Tool {page}.", input_schema=SCHEMA)
    more = str(page + 1) if page + 1 < len(NAMES) else None
    return types.ListToolsResult(tools=[tool], next_cursor=more)


async def call_tool(context, params):
    if params.name == "crash":
        os._exit(1)
    if params.name == "refused":
        raise MCPError(code=types.INVALID_PARAMS, message="Not on Sundays.")
    blocks = [types.TextContent(type="text", text=params.arguments.get("text", "No tea."))]
    if params.name == "photo":
        blocks.append(types.ImageContent(type="image", data="YWJj", mime_type="image/png"))
    return types.CallToolResult(content=blocks, is_error=params.name == "sold_out")


async def main():
    server = Server("shop", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())


if __name__ == "__main__":
    anyio.run(main)
