"""The scenarios of chapter 9's Track B. Each docstring is the rule that its scenario tests."""

from looplab.proof import Draw, Scenario, contrast

from .mcp_plays import Answers, Client, Json, leave_early, press_ctrl_c, served
from .steps import short

OPEN_SCHEMA = {"type": "object", "properties": {}}


def result(**fields: object) -> Json:
    return {"result": {"resultType": "complete", **fields}}


def page(*tools: Json, **cursor: str | None) -> Json:
    return result(tools=tools, ttlMs=0, cacheScope="private", **cursor)


def words(text: str) -> Json:
    return {"type": "text", "text": text}


def offering(**calls: Json | None) -> Answers:
    """A server with one page of tools, each of which always gives the same answer."""
    tools = [{"name": name, "description": "A tool.", "inputSchema": OPEN_SCHEMA} for name in calls]
    return {"tools/list None": page(*tools), **{f"tools/call {k}": v for k, v in calls.items()}}


def lists_and_calls(draw: Draw) -> Scenario:
    """Each tool has the server's definition, passes its input on, and gives back the text."""
    one, two = f"Error: {draw.sentence()}", f"{draw.word()} → café"
    schema: Json = {"type": "object", "properties": {"name": {"type": "string"}}}
    schema["properties"]["limit"] = {"type": "integer", "default": 5}
    schema |= {
        "required": ["name"],
        "additionalProperties": True,
        "$defs": {"size": {"type": "number"}},
    }
    about = f" {draw.sentence()}\n\n" + "It has a lot to say. " * 60 + "That is all.\n"
    find = {"name": "find-stock", "description": about, "inputSchema": schema}
    bare = {"name": "count", "title": "Count", "inputSchema": {"type": "object"}}
    texts = [two, "", one, one]
    answers: Answers = {
        "tools/list None": page(find, bare),
        "tools/call find-stock": result(content=[words(one)], isError=False, structuredContent={}),
        "tools/call count": result(content=[*map(words, texts)], structuredContent={"count": 1}),
    }
    input = {"name": "é\nb", "method": None, "params": {"sizes": [0, 1.5]}, "all": False, "q": ""}

    def use(client: Client) -> None:
        got = [tool.to_dict() for tool in client.tools]
        got = [
            {key: each.get(key) for key in ("name", "description", "input_schema")} for each in got
        ]
        want = [
            {"name": find["name"], "description": find["description"], "input_schema": schema},
            {"name": "count", "description": None, "input_schema": bare["inputSchema"]},
        ]
        for each in got[1:]:
            each["description"] = None  # The server gives none, so it is free.
        if got != want:
            client.stop("wrong-answer", contrast(want, got, "The list of definitions"))
        client.expect("find-stock", input, one, "the result is one text block")
        why = "the result's `content` is four texts: one is empty, and two are alike"
        client.expect("count", {}, "\n".join(texts), why)
        client.expect("count", {}, "\n".join(texts), "the tool is called again")

    return served(answers, use)


def tools_on_many_pages(draw: Draw) -> Scenario:
    """Ask for the next page for as long as there is a `nextCursor`. Any string is a cursor."""
    names, (second, third) = draw.words(5), draw.words(2)
    a, b, c, d, e = ({"name": name, "inputSchema": OPEN_SCHEMA} for name in names)
    answers: Answers = {
        "tools/list None": page(a, b, nextCursor=second),
        f"tools/list {second}": page(c, nextCursor=third),
        f"tools/list {third}": page(nextCursor="Page/4= "),
        "tools/list Page/4= ": page(d, nextCursor=""),
        "tools/list ": page(e),
    }
    reasons = {
        1: "Your code read only the first page. Its `nextCursor` says that there is more.",
        2: "Your code stopped after the second page, though that has a `nextCursor` too.",
        3: "Your code stopped at a page with no tools, though it has a `nextCursor`.",
        4: 'Your code stopped at a `nextCursor` of "". Only a missing one ends the list.',
    }

    def use(client: Client) -> None:
        if (got := [tool.name for tool in client.tools]) != names:
            why = reasons.get(len(client.notes("heard.txt")), "Keep every page's tools, in order.")
            client.stop("missing-page", f"{why}\n{contrast(names, got, 'The list of tools')}")

    return served(answers, use)


def blocks_that_are_not_text(draw: Draw) -> Scenario:
    """An image goes on in the API's form. Any other block becomes text that names its type."""
    before, after, data = draw.sentence(), draw.sentence(), draw.randbytes(6).hex()
    image = {"type": "image", "data": data, "mimeType": "image/gif"}
    source = {"type": "base64", "media_type": "image/gif", "data": data}
    second = {**image, "data": "R0lG", "mimeType": "image/webp"}
    marked = {**words(before), "annotations": {"priority": 1}}
    audio = {"type": "audio", "data": data, "mimeType": "x/y"}
    link = {"type": "resource_link", "name": "a", "uri": "file:///a"}
    resource = {"type": "resource", "resource": {"uri": "file:///a", "text": "a"}}
    answers = offering(
        other=result(content=[resource, {"type": "video"}]),
        chart=result(content=[marked, {**image, "annotations": {}}, words(after), second]),
        photo=result(content=[image]),
        sound=result(content=[audio, words(before), link]),
        both=result(content=[image, audio]),
        long=result(content=[words(f" {before}\n" * 3000)]),
        silent=result(content=[]),
    )

    def names(client: Client, tool: str, why: str, *pieces: str) -> None:
        got = client.answer(tool, {}, why)
        if not (isinstance(got, str) and all(piece in got for piece in pieces)):
            must = "The answer must be a string with any text, and the name of each other type"
            client.stop("wrong-answer", f"Here {why}. {must}.\n    it gave  {short(got)}")

    def use(client: Client) -> None:
        shown = {"type": "image", "source": source}
        why = "the result has two texts and two images, and the API takes no extra keys"
        other = {**shown, "source": {**source, "media_type": "image/webp", "data": "R0lG"}}
        client.expect("chart", {}, [words(before), shown, words(after), other], why)
        client.expect("photo", {}, [shown], "the result is one image")
        client.expect("long", {}, f" {before}\n" * 3000, "the result is one long text")
        client.answer("silent", {}, "a result with no blocks is no error")
        why = "the result has an audio block, a text block and a resource_link block"
        names(client, "sound", why, "audio", before, "resource_link")
        why = "the result has a resource block, and one of a new type, video"
        names(client, "other", why, "resource", "video")
        match got := client.answer("both", {}, "the result has an image and an audio block"):
            case [first, {"type": "text", "text": str(text)}] if first == shown and "audio" in text:
                return
        must = "An image and an audio block must become an image and a text that says `audio`."
        client.stop("wrong-answer", f"{must}\n    it gave  {short(got)}")

    return served(answers, use)


def a_server_that_fails(draw: Draw) -> Scenario:
    """A tool's error, the protocol's error and a server that has gone each raise ToolError."""
    one, two, three, fine = (draw.sentence() for _ in range(4))
    image = {"type": "image", "data": "R0lG", "mimeType": "image/gif"}
    answers = offering(
        order=result(content=[words(one), words(two)], isError=True),
        chart=result(content=[image, words(two)], isError=True),
        mute=result(content=[], isError=True),
        refund={"error": {"code": -32602, "message": three}},
        count=result(content=[words(fine)]),
        crash=None,
    )

    def use(client: Client) -> None:
        client.fails("order", "the result has `isError`", one, two)
        client.fails("chart", "the result has `isError`, as well as an image", two)
        client.fails("mute", "the result has `isError`, though it has no blocks")
        client.fails("refund", "the answer is an `error`, with no `result`", three)
        client.expect("count", {}, fine, "the server works again after its errors")
        client.fails("crash", "the server has gone, and left half a line with no newline")
        client.wait_until_gone()
        client.fails("count", "the server had gone before the call")

    return served(answers, use)


def a_noisy_server(draw: Draw) -> Scenario:
    """Notifications and the server's log are not answers, and must hold nothing up."""
    text = draw.sentence()
    why = "the server sends notifications before its answer"
    answers = offering(count=result(content=[words(text)]))
    return served(answers, lambda client: client.expect("count", {}, text, why), noisy=True)


def two_servers(draw: Draw) -> Scenario:
    """Each `with` block has its own server and its own tools, and leaves the other's alone."""
    word, why = draw.word(), "a second `with` block has begun and ended inside this one"

    def inner(client: Client) -> None:
        if (got := [tool.name for tool in client.tools]) != ["order"]:
            kept = "A second server must give only its own tools. Keep nothing from the first."
            client.stop("wrong-answer", f"{kept} {contrast(['order'], got, 'The list of tools')}")

    def outer(client: Client) -> None:
        served(offering(order=None), inner).play(client.stage)
        try:
            client.expect("count", {}, word, why)
        except (OSError, ValueError, AttributeError) as error:
            client.stop("crash", f"Here {why}. Then the first server's tool raised {error!r}.")

    return served(offering(count=result(content=[words(word)])), outer)


def listing_fails(draw: Draw, gone: bool = False, first: bool = False) -> Scenario:
    """If any page cannot be listed, `mcp_tools` raises ToolError, and ends the server."""
    text = "" if gone else draw.sentence()
    error = None if gone else {"error": {"code": -32603, "message": text}}
    fine = page({"name": "count", "inputSchema": OPEN_SCHEMA}, nextCursor="2")
    return served({"tools/list None": error if first else fine, "tools/list 2": error}, text)


def an_exception_in_the_block(draw: Draw, ctrl_c: bool = False) -> Scenario:
    """However the `with` block is left, the server is ended."""
    return served(offering(), press_ctrl_c if ctrl_c else leave_early)
