from tests.chapters.cases import Right
from tests.support import Wrong

MATCH = "words[: len(start)] == start"
PARTS = "for part in _parts(command):"
PLACE = "(policy.root / path).resolve().parts"
YES = "ask(name, input) is True"
FORBIDDEN = 'raise Refused(f"This call of {tool.name} is forbidden. Do not look for a way round.")'
NOTE = "        ran.add(tool.name)\n        return tool.call(input)"
LOG = "log(json.dumps(record))"
FORGETS = "tool.name, input):\n            ran.discard(tool.name)\n            raise Refused(\n"

WRONG = [
    Wrong(
        "adds a tuple of rules to a list",
        "1",
        "lists and tuples",
        {"map(matches, policy.deny)": "map(matches, policy.deny + policy.ask[:0])"},
    ),
    Wrong(
        "takes a missing path for an empty one",
        "5",
        "names no path",
        {"list(texts.values())": '[texts.get(key, "") for key in ("file_path", "path")]'},
    ),
    Wrong(
        "lets allow beat ask",
        "1",
        "the strictest wins",
        {" and not any(map(matches, policy.ask))": ""},
    ),
    Wrong(
        "allows what no rule matches",
        "1",
        "no rule matches",
        {"any(map(matches, policy.allow)) and ": ""},
    ),
    Wrong(
        "lets git status allow git status-stash",
        "2",
        "whole words, and not the start of a string",
        {MATCH: '" ".join(words).startswith(" ".join(start))'},
    ),
    Wrong("matches anywhere", "2", "come in order", {MATCH: "set(start) <= set(words)"}),
    Wrong("keeps quotes", "2", "quotes are not part", {"shlex.split(part)": "part.split()"}),
    Wrong(
        "checks only the first part",
        "3",
        "so check every part",
        {PARTS: "for part in _parts(command)[:1]:"},
    ),
    Wrong("forgets a lone &", "3", "comes after '&'", {'f"[{SEPARATORS}]"': 'r"&&|[;|\\n]"'}),
    Wrong("judges blank parts", "3", "blank parts are dropped", {" if part.strip()]": " if part]"}),
    Wrong(
        "asks about rm *",
        "4",
        "must not turn deny into ask",
        {'decisions.append("ask")': 'return "ask"'},
    ),
    Wrong("trusts an open quote", "4", "left open", {"part.split(), True": "part.split(), doubt"}),
    Wrong("trusts a list", "4", "not a string is doubt", {"texts != given": "False"}),
    Wrong(
        "protects by a string's prefix",
        "5",
        "only its name is alike",
        {"place[: len(each)] == each": '"/".join(place).startswith("/".join(each))'},
    ),
    Wrong("resolves nothing", "5", "however it is spelled", {PLACE: "(policy.root / path).parts"}),
    Wrong("minds capitals", "5", "capitals are ignored", {"name.lower()": "name"}),
    Wrong("protects no command's words", "5", "command's words", {"paths += words": "pass"}),
    Wrong("returns its refusal", "6", "must raise Refused", {FORBIDDEN: 'return "Forbidden."'}),
    Wrong("names no tool", "6", "does not name the tool", {FORBIDDEN: 'raise Refused("No.")'}),
    Wrong(
        "asks about a denied call",
        "6",
        "Nobody must be asked",
        {'decision == "deny":': 'decision == "deny" and not _says_yes(ask, tool.name, input):'},
    ),
    Wrong("takes no for a yes", "7", "returns 'no', not True", {YES: "bool(ask(name, input))"}),
    Wrong("allows with nobody to ask", "7", "`ask` is None", {"is not None and": "is None or"}),
    Wrong("fails open", "7", "raises EOFError", {"        return False": "        return True"}),
    Wrong("swallows Ctrl-C", "7", "Ctrl-C", {"except Exception:": "except BaseException:"}),
    Wrong(
        "notes a tool only once it has answered",
        "A",
        "one of those raised",
        {NOTE: "        return (tool.call(input), ran.add(tool.name))[0]"},
    ),
    Wrong("misses a shell", "A", "in one call", {" or tool.name in flows.private": ""}),
    Wrong(
        "shares its memory",
        "A",
        "Nobody must be asked",
        {"ran: set[str] = set()": 'ran = globals().setdefault("RAN", set())'},
    ),
    Wrong(
        "takes a hash for a comment",
        "2",
        "a # is part of its word",
        {"shlex.split(part)": "shlex.split(part, comments=True)"},
    ),
    Wrong(
        "drops a comment after a space",
        "5",
        "the words after a #",
        {"shlex.split(part)": 'shlex.split(part.partition(" #")[0])'},
    ),
    Wrong(
        "forgets a tool that raised Refused",
        "A",
        "one then raised Refused",
        {
            NOTE: "        ran.add(tool.name)\n"
            "        try:\n"
            "            return tool.call(input)\n"
            "        except Refused:\n"
            "            ran.discard(tool.name)\n"
            "            raise"
        },
    ),
    Wrong("hides the shortest first", "B", "part of others", {", reverse=True": ""}),
    Wrong(
        "hides secrets in the finished line",
        "B",
        "The log holds the secret",
        {
            '"input": _hidden(input, longest_first)': '"input": input',
            LOG: "log(_hidden(json.dumps(record), longest_first))",
        },
    ),
    Wrong(
        "leaves secrets in errors",
        "B",
        "The error's message",
        {"_hidden(str(error), longest_first)": "str(error)"},
    ),
    Wrong(
        "closes a quote that is left open",
        "4",
        "leaves the quote on",
        {"part.split(), True": """part.replace("'", "").split(), True"""},
    ),
    Wrong(
        "drops capitals before it follows a link",
        "5",
        "with a capital",
        {PLACE: "(policy.root / path.lower()).resolve().parts"},
    ),
    Wrong(
        "cuts a word at =",
        "5",
        "that is one word",
        {"paths += words": 'paths += [word.split("=")[-1] for word in words]'},
    ),
    Wrong(
        "words an empty error itself",
        "B",
        "the error has no message",
        {"_hidden(str(error), ": "_hidden(str(error) or repr(error), "},
    ),
    Wrong(
        "takes every key for a string",
        "B",
        "a key is no string",
        {"{_hidden(key, secrets):": "{_hidden(key.strip(), secrets):"},
    ),
    Wrong(
        "takes no option for a path",
        "5",
        "begins like an option",
        {"paths += words": 'paths += [word for word in words if not word.startswith("-")]'},
    ),
    Wrong(
        "takes an empty path for none",
        "5",
        "`root` itself is protected",
        {"for path in paths)": "for path in paths if path)"},
    ),
    Wrong(
        "drops empty words",
        "2",
        "empty quotes",
        {"words = shlex.split(part)": "words = list(filter(None, shlex.split(part)))"},
    ),
    Wrong(
        "ignores a secret of white space",
        "B",
        "only white space",
        {"filter(None, secrets)": "filter(str.strip, secrets)"},
    ),
    Wrong(
        "hides the shorter secret first in a refusal",
        "B",
        "part of others",
        {"str(refusal), longest_first)": "str(refusal), longest_first[::-1])"},
    ),
    Wrong(
        "rewords the old refusal",
        "B",
        "Raise a new error",
        {
            "raise Refused(_hidden(str(refusal), longest_first)) from None": (
                "refusal.args = (_hidden(str(refusal), longest_first),); raise"
            )
        },
    ),
    Wrong(
        "joins the root to a protected path twice",
        "5",
        "may be a relative path",
        {"map(names, policy.protected)": "(names(policy.root / x) for x in policy.protected)"},
    ),
    Wrong(
        "remembers only the last twenty calls",
        "A",
        "nothing is forgotten",
        {
            "ran: set[str] = set()": "ran, calls = set(), []",
            "ran.add(tool.name)": "calls.append(tool.name); ran.clear(); ran.update(calls[-20:])",
        },
    ),
    Wrong(
        "catches all but Ctrl-C in the audit",
        "B",
        "SystemExit is no Exception",
        {"except Exception as error:": "except (Exception, SystemExit) as error:"},
    ),
    Wrong(
        "keeps the secrets in a global",
        "B",
        "a later `audit`",
        {"    longest_first = sorted(": "    global longest_first\n    longest_first = sorted("},
    ),
    Wrong(
        "remembers its decisions",
        "6",
        "has become a link",
        {
            "decision = decide(policy, tool.name, input)": "decision = vars(call).setdefault("
            "repr((tool.name, input)), decide(policy, tool.name, input))"
        },
    ),
    Wrong(
        "keeps quotes when in doubt",
        "4",
        "even in doubt",
        {"words = shlex.split(part)": "words = shlex.split(part, posix='*' not in part)"},
    ),
    Wrong(
        "guesses which words are paths",
        "5",
        "no dot or slash",
        {"paths += words": 'paths += [word for word in words if "." in word or "/" in word]'},
    ),
    Wrong(
        "wraps only the tools that flow",
        "A",
        "returns the real `clock`",
        {
            NOTE + "\n\n    return [wrapped(tool, partial(call, tool))": NOTE
            + "\n\n    return [wrapped(tool, partial(call, tool))"
            " if tool.name in str(flows) else tool"
        },
    ),
    Wrong(
        "splits a path into words",
        "5",
        "not split into words",
        {"list(texts.values())": '" ".join(texts.values()).split()'},
    ),
    Wrong(
        "minds the capitals of the root",
        "5",
        "in the name of `root` too",
        {"name.lower() for": "name if name.lower() == 'shop' else name.lower() for"},
    ),
    Wrong(
        "takes a rule for a pattern",
        "2",
        "no pattern",
        {MATCH: "len(words) >= len(start) and all(map(re.fullmatch, start, words))"},
    ),
    Wrong(
        "makes any decision stricter when in doubt",
        "4",
        "never deny",
        {'decisions.append("ask")': 'decisions.append("deny" if "ask" in decisions else "ask")'},
    ),
    Wrong(
        "strips a redirection from a word",
        "5",
        "no word, as written",
        {"paths += words": 'paths += [word.lstrip("<>") for word in words]'},
    ),
    Wrong(
        "lists the errors of a question",
        "7",
        "raises KeyError",
        {"except Exception:": "except (EOFError, OSError, RuntimeError, ToolError):"},
    ),
    Wrong(
        "drops empty secrets only beside others",
        "B",
        "nothing to hide",
        {"key=len, reverse=True)": "key=len, reverse=True) or secrets"},
    ),
    Wrong(
        "lets nothing but Ctrl-C through a question",
        "7",
        "SystemExit, which is no Exception",
        {"except Exception:": "except (Exception, SystemExit):"},
    ),
    Wrong(
        "hides secrets in the whole record",
        "B",
        "not in your own words",
        {LOG: "log(json.dumps(_hidden(record, longest_first)))"},
    ),
    Wrong(
        "takes any string of the input for a path",
        "5",
        'only "file_path" and "path" are paths',
        {"list(texts.values())": "[x for x in input.values() if isinstance(x, str)]"},
    ),
    Wrong(
        "takes an empty string for doubt",
        "4",
        "an empty string is a string",
        {"doubt = texts != given": "doubt = texts != given or not all(texts.values())"},
    ),
    Wrong(
        "doubts only an input with no good value",
        "4",
        "whatever is beside it",
        {"doubt = texts != given": "doubt = bool(given) and not texts"},
    ),
    Wrong(
        "a refusal undoes the tool's earlier run",
        "A",
        "does not undo its earlier run",
        {"tool.name, input):\n            raise Refused(\n": FORGETS},
    ),
    Wrong(
        "hides secrets in the record's keys",
        "B",
        "not in your own words",
        {LOG: "log(json.dumps({_hidden(k, longest_first): v for k, v in record.items()}))"},
    ),
    Wrong(
        "needs the secrets in a list",
        "B",
        "tuple",
        {"filter(None, secrets)": "filter(None, secrets.copy())"},
    ),
]

RIGHT = [
    Right("logs more", {LOG: 'log(json.dumps({"at": 0, **record}, ensure_ascii=False) + "\\n")'})
]
