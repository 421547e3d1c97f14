"""Short ways to put requests to a scripted model."""

from looplab.given import MODEL


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def call(id, name="add"):
    return {"type": "tool_use", "id": id, "name": name, "input": {}}


def result(id, content="3", **fields):
    return {"type": "tool_result", "tool_use_id": id, "content": content, **fields}


def tool(name):
    return {"name": name, "input_schema": {"type": "object"}}


def request(*messages, **settings):
    return {"model": MODEL, "max_tokens": 100, "messages": [*messages] or [user("Hi")], **settings}


def ask(model, /, *messages, **settings):
    return model.client.messages.create(**request(*messages, **settings))


def stream(model, *messages, **settings):
    return model.client.messages.stream(**request(*messages, **settings))
