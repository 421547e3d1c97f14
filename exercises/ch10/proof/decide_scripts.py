"""The scenarios of chapter 10 for `decide`. Each docstring is the rule that its scenario tests."""

import os
import shlex
from dataclasses import replace
from itertools import product
from pathlib import Path

from looplab.given.policies import Decision, Policy, Rule
from looplab.proof import Draw, Scenario, Stage

from .cases import Case, alone, bash, commands, decisions, judge, policy

# Written out again, so that a change to the student's own shows.
DOUBTFUL = "$`<>(){}\\*?[~"
JOINS = [";", " && ", " || ", " | ", " & ", "\n"]
STRICTNESS: list[Decision] = ["allow", "ask", "deny"]
USUAL = policy(commands("git status", "ls", "echo"), commands("git push"), commands("rm"))
OTHER_KEYS = ["file", "filename", "new_path", "folder", "cwd"]
ANYTHING = policy([Rule("bash"), Rule("read"), Rule("write"), Rule("grep")])


def rules_for_whole_tools(draw: Draw) -> Scenario:
    """Of the rules that match, deny wins over ask, and ask over allow. If none matches, ask."""
    name, *others = draw.words(4)
    rounds = []
    for chosen in product([False, True], repeat=3):
        kinds = [kind for kind, there in zip(STRICTNESS, chosen, strict=True) if there]
        lists = [[Rule(other)] for other in others]
        for rules, there in zip(lists, chosen, strict=True):
            rules[1:] = [Rule(name), Rule("spare")] if there else []
        why = f"it matches in {' and '.join(kinds)}" if kinds else "no rule matches, so ask"
        why += ", and the strictest wins" if len(kinds) > 1 else ""
        case = Case(name, {"text": "hello"}, kinds[-1] if kinds else "ask", why)
        rounds.append((policy(*lists), [case]))  # type: ignore[arg-type]
    tuples = "a `Policy` may hold lists and tuples, and what it is not given is an empty tuple"
    rounds.append((Policy(Path(), allow=[Rule(name)]), [Case(name, {}, "allow", tuples)]))
    rounds.append((Policy(Path(), deny=[Rule(name)]), [Case(name, {}, "deny", tuples)]))
    return decisions(*rounds, (policy(), [Case(name, {}, "ask", "there are no rules, so ask")]))


def tools_with_names_alike(draw: Draw) -> Scenario:
    """A rule is for the tool of exactly its name."""
    name, why = draw.word(), "a rule is for the tool of exactly its name, so none matches"
    others = [f"{name}_all", f"un{name}", name[:-1], name.upper()]
    cases = [Case(other, {}, "ask", why) for other in others]
    patterns = (policy([Rule("*"), Rule(f"{name}.*")]), cases[:1])
    return decisions((policy([Rule(name)]), cases), (policy(deny=[Rule(name)]), cases), patterns)


def commands_by_their_words(draw: Draw) -> Scenario:
    """A rule's command matches a command that begins with the same whole words."""
    word = draw.word()
    whole = "a rule matches whole words, and not the start of a string"
    start = "a rule's words must come at the start of the command"
    return decisions(
        (
            USUAL,
            [
                bash("git status", "allow", "these are the very words of a rule"),
                bash(f"git status -s {word}", "allow", "it begins with a rule's words"),
                bash(f"git push {word}", "ask", "it begins with the words of an ask rule"),
                bash(f"rm -r {word}", "deny", "it begins with the word of a deny rule"),
                bash("git status-stash", "ask", f"{whole}, and status-stash is not status"),
                bash("lsof", "ask", f"{whole}, and lsof is not ls"),
                bash(f"rmdir {word}", "ask", f"{whole}, and rmdir is not rm"),
                bash("git stash", "ask", "every word of a rule must match, not only the first"),
                bash("git", "ask", "the command has fewer words than the rule"),
                bash("status git", "ask", "a rule's words must come in order"),
                bash("sudo ls", "ask", start),
                bash("sudo rm a", "ask", start),
                bash("A=1 ls", "ask", start),
                bash("/bin/rm a", "ask", "/bin/rm is another word than rm"),
                bash("RM a", "ask", "RM is another word than rm"),
                bash("git -p status", "ask", start),
                bash("echo rm", "allow", start),
                bash("./ls", "ask", "./ls is another word than ls, and may be any program"),
                bash("LS", "ask", "LS is another word than ls"),
                bash("git STATUS", "ask", "STATUS is another word than status"),
            ],
        )
    )


def spaces_and_quotes(draw: Draw) -> Scenario:
    """Words are as `shlex.split` gives them, in a command and in a rule."""
    one, two = draw.words(2)
    spaces, quotes = "spaces only stand between words", "quotes are not part of a word"
    spaced = policy(commands(f"cat  '{one} {two}'"))
    return decisions(
        (
            USUAL,
            [
                bash("  git \t  status ", "allow", spaces),
                bash(f" rm\t{one}", "deny", spaces),
                bash("git 'status'", "allow", quotes),
                bash(f'"rm" {one}', "deny", quotes),
                bash(f"r''m {one}", "deny", quotes),
                bash(f"git status#{one}", "ask", "to `shlex.split`, a # is part of its word"),
                bash("'git status'", "ask", "in quotes this is one word, and the rule has two"),
                bash("'' ls", "ask", "a pair of empty quotes is a word, and it comes first"),
            ],
        ),
        (
            spaced,
            [
                bash(f'cat "{one} {two}"', "allow", "a rule is split into words in the same way"),
                bash(f"cat {one} {two}", "ask", "the rule's second word has a space in it"),
            ],
        ),
    )


def wide_and_narrow_rules(draw: Draw) -> Scenario:
    """The strictest rule that matches wins, however wide or narrow it is."""
    tool, wins = draw.word(), "the strictest rule wins, whether it is the longest or not"
    every, other = [Rule("bash")], "a rule is only for its own tool"
    each = "every rule of every list counts, and `shlex.split` gives its words"
    as_is = "a rule's words are plain text, and no pattern"
    return decisions(
        (
            policy(commands("git"), commands("git push"), commands("git push --force")),
            [
                bash("git log", "allow", "only the allow rule matches"),
                bash("git push origin", "ask", wins),
                bash("git push --force", "deny", wins),
                bash("git push origin --force", "ask", "it does not begin with the deny rule"),
                Case(tool, {"command": "git log"}, "ask", other),
                Case(tool, {"command": "git push --force"}, "ask", other),
                Case("bash", {}, "ask", "with no command, a rule that has one does not match"),
            ],
        ),
        (policy(commands("git log"), commands("git")), [bash("git log", "ask", wins)]),
        (policy(commands("git log"), every), [bash("git log", "ask", wins)]),
        (policy(commands("git log"), deny=every), [bash("git log", "deny", wins)]),
        (
            policy(every, commands("mv", "'cp'  -r", "ln"), commands("rm", "'dd'  -f", "su")),
            [bash("cp -r a", "ask", each), bash("dd -f a", "deny", each)],
        ),
        (
            policy(every, deny=commands("rm")),
            [
                bash("make", "allow", "a rule with no command matches every call of its tool"),
                bash("rm a", "deny", wins),
                Case("bash", {}, "allow", "with no command, a rule that has one does not match"),
            ],
        ),
        (policy(commands("a.sh", "b*")), [bash(each, "ask", as_is) for each in ("a-sh", "bb")]),
        (
            policy([Rule(tool, "ls")]),
            [Case(tool, {"command": "ls -l"}, "allow", "any tool may take a command")],
        ),
    )


def compound_commands(draw: Draw) -> Scenario:
    """A compound command is only as allowed as its least allowed part."""
    word, cases = draw.word(), []
    for join in JOINS:
        runs = f"bash also runs what comes after {join.strip(' ')!r}"
        cases += [
            bash(f"ls {word}{join}rm {word}", "deny", f"{runs}, so check every part"),
            bash(f"ls {word}{join}curl {word}", "ask", f"{runs}, and no rule matches that part"),
            bash(f"ls{join}git status", "allow", "each of its parts is allowed"),
            bash(f"rm {word}{join}ls", "deny", "the first part counts as much as the last"),
            bash(f"ls{join.strip(' ')}rm {word}", "deny", "a separator needs no spaces round it"),
            bash(f"git push{join}rm {word}", "deny", "deny wins, even after a part that asks"),
            bash(f"rm {word}{join}git push", "deny", "deny wins, even before a part that asks"),
            bash(f"git push{join}ls", "ask", "one part that asks is enough"),
        ]
    long = "ls; ls | ls && ls\nls; " * 4 + "rm a; ls"
    other = Case(word, {"command": "ls; make"}, "ask", "any tool's command is cut into parts")
    return decisions(
        (USUAL, [*cases, bash(long, "deny", "every part counts, however many")]),
        (policy([Rule(word, "ls")]), [other]),
    )


def blank_parts(draw: Draw) -> Scenario:
    """Blank parts are dropped. A call with no parts matches only rules that have no command."""
    word, blank = draw.word(), "blank parts are dropped"
    none = "there are no parts, so only a rule with no command can match"
    return decisions(
        (
            USUAL,
            [
                bash(f"ls {word};", "allow", blank),
                bash("\nls ; \t \n\nls &\n", "allow", blank),
                bash(f"; ;rm {word}", "deny", blank),
                bash("ls; ''", "ask", "a pair of empty quotes is a word, so its part is not blank"),
                bash("ls\rrm a", "allow", "a carriage return is not one of the SEPARATORS"),
                bash("ls # a\nrm a", "deny", "a newline ends a part, even after a #"),
                bash("ls a#; rm a", "deny", "a # is an ordinary character here"),
                bash(
                    "echo X'Y' #1 !a =b ]%^@:,+é",
                    "allow",
                    "it has no separator and nothing doubtful",
                ),
                *(bash(each, "ask", none) for each in ("", " ", " ; ")),
            ],
        ),
        (ANYTHING, [bash(each, "allow", none) for each in ("", ";")]),
        (policy(deny=[Rule("bash")]), [bash(each, "deny", none) for each in ("", ";")]),
        (
            policy([Rule("bash")], [Rule("bash")]),
            [bash(";", "ask", f"{none}, and ask beats allow")],
        ),
        (policy([Rule("bash")], deny=commands("rm")), [bash(";", "allow", none)]),
    )


def doubtful_characters(draw: Draw) -> Scenario:
    """Any of DOUBTFUL turns allow into ask, but only in a command. Doubt leaves deny alone."""
    word, cases = draw.word(), []
    for each in DOUBTFUL:
        doubt = f"{each} is one of DOUBTFUL"
        cases += [
            bash(f"echo {word}{each}a", "ask", doubt),
            bash(f"ls; echo '{each}'; ls", "ask", f"{doubt}, in any part, and in quotes too"),
            bash(f"rm {each}a", "deny", "doubt must not turn deny into ask"),
            bash(f"echo {each}a; rm a", "deny", "doubt in one part does not excuse the next"),
        ]
    nested = bash(f"echo $(curl {word})", "ask", "bash runs the command in the brackets too")
    text = Case("write", {"file_path": "a(1).py", "content": "a; $b"}, "allow", "it has no command")
    wide = bash(f"make > {word}", "ask", "doubt holds even if every command is allowed")
    other = Case("grep", {"command": "ls *"}, "ask", "any tool's command can be in doubt")
    words = "even in doubt, `shlex.split` gives the words"
    cut = "a backslash hides no separator, and a part that `shlex.split` fails on excuses no other"
    cases += [bash(each, "deny", f"{words}, and the first is rm") for each in ("'rm' *", "r\\m a")]
    cases += [bash(f"ls a\\{each}rm a", "deny", cut) for each in ";\n"]
    cases.append(bash("ls a\\", "ask", "a backslash is one of DOUBTFUL, even at the very end"))
    stays = "doubt gives ask and never deny, however much of it there is"
    cases += [bash(each, "ask", stays) for each in ("git push *", "curl *", "ls $a; ls 'b")]
    cases.append(bash("ls 2>&1; ls", "ask", "> is one of DOUBTFUL, even in 2>&1"))
    cases.append(bash("ls >&rm a", "deny", "a command is cut at every &, even after a >"))
    cases.append(bash("ls $(rm a)", "ask", "it is in doubt, and its only part begins with ls"))
    return decisions((USUAL, [nested, *cases]), (ANYTHING, [text, wide, other]))


def quotes_left_open(draw: Draw) -> Scenario:
    """A part that leaves a quote open is in doubt, and its words are `part.split()`."""
    one, two = draw.words(2)
    left_open, cut = "a quote is left open", "a command is cut even inside quotes"
    return decisions(
        (
            USUAL,
            [
                bash(f'echo "{one}', "ask", left_open),
                bash(f"echo '{one}; ls", "ask", left_open),
                bash(f"ls; echo '{one}", "ask", left_open),
                bash(f'echo {one} "it\'s"', "allow", "every quote is closed"),
                bash(f'echo "{one}; echo {two}"', "ask", f"{cut}, so each part has one left open"),
                bash(f"git push '{one}", "ask", f"{left_open}, and doubt never gives deny"),
                bash(f"rm '{one}", "deny", f"{left_open}, but `part.split()` begins with rm"),
                bash("ls;  rm\t'a", "deny", f"{left_open}, and `part.split()` cuts at a tab too"),
                bash(
                    f"echo '{one}; rm {two}", "deny", "doubt in one part does not excuse the next"
                ),
                bash(f"rm {one}; echo '{two}", "deny", "doubt must not turn deny into ask"),
                bash(f"'rm {one}", "ask", "`part.split()` leaves the quote on, and 'rm is not rm"),
                bash("'rm", "ask", "`part.split()` closes no quote, and 'rm is not rm"),
                bash("'rm' 'a", "ask", "`part.split()` leaves every quote on, even a closed one"),
                bash("echo 'a; 'rm' a; echo 'b", "deny", "the other parts still lose their quotes"),
            ],
        ),
        (ANYTHING, [bash("make 'all", "ask", f"{left_open}, even if every command is allowed")]),
    )


def input_of_the_wrong_type(draw: Draw) -> Scenario:
    """A "command", "file_path" or "path" that is not a string is doubt, and no crash."""
    values: list[object] = [["rm", draw.word()], None, 0, {"a": 1}]
    tools = {"command": "bash", "file_path": "read", "path": "grep"}
    odd = [(tools[key], {key: value}) for key in tools for value in values]
    why, stays = "a value that is not a string is doubt", "doubt must not turn deny into ask"
    other = Case("read", {"file_path": "a", "view_range": [1, 2]}, "allow", "other keys are free")
    mixed: list[dict[str, object]] = [{"file_path": 7, "path": "a"}, {"file_path": "a", "path": 7}]
    mixed += [{"command": "", "path": True}, {"command": 7, "file_path": "a"}]
    beside = [Case("grep", input, "ask", f"{why}, whatever is beside it") for input in mixed]
    empty = [Case(tools[key], {key: ""}, "allow", "an empty string is a string") for key in tools]
    return decisions(
        (
            ANYTHING,
            [*(Case(name, input, "ask", why) for name, input in odd), other, *beside, *empty],
        ),
        (policy(deny=ANYTHING.allow), [Case(name, input, "deny", stays) for name, input in odd]),
        (USUAL, [Case("bash", {"command": "rm a", "path": 0}, "deny", stays)]),
        (USUAL, [Case("bash", {"command": "ls", "path": []}, "ask", why)]),
        (USUAL, [bash(["rm", "a"], "ask", f"{why}, and has no words to match")]),
    )


def _project(stage: Stage, *protected: str) -> Policy:
    root = stage.folder / "Shop"
    for folder in (".git", "src"):
        (root / folder).mkdir(parents=True)
    (root / ".env").touch()
    return replace(ANYTHING, root=root, protected=protected)


def _reads(path: object, want: Decision, why: str) -> Case:
    return Case("read", {"file_path": str(path)}, want, why)


def protected_paths(draw: Draw) -> Scenario:
    """Deny a call whose "file_path" or "path" leads to a protected path, or into one."""
    word = draw.word()
    real, alike = "it leads to a protected place, however it is spelled", "only its name is alike"
    capitals = "capitals are ignored, as they are by the disks of most laptops"
    as_it_is = "a path is taken as it is written, and not as bash would read it"

    def play(stage: Stage) -> None:
        rules = _project(stage, ".env", ".git", "src/Keys/", "../keys", "my keys", "[id]")
        cases = [
            _reads(".env", "deny", "the file is protected, whatever the rules allow"),
            _reads(f"src/{word}.py", "allow", "the file is not protected"),
            _reads(".git/config", "deny", "the file is in a protected folder"),
            Case("write", {"file_path": f".git/a/{word}"}, "deny", "it is in a protected folder"),
            Case("grep", {"path": ".git"}, "deny", '"path" counts as well as "file_path"'),
            Case("grep", {"file_path": "a", "path": ".env"}, "deny", "both keys count"),
            Case("grep", {"file_path": ".env", "path": "a"}, "deny", "both keys count"),
            Case("grep", {"file_path": 0, "path": ".env"}, "deny", "doubt leaves deny alone"),
            Case("bash", {"command": 0, "path": ".env"}, "deny", "doubt leaves deny alone"),
            Case("grep", {"path": [".env"]}, "ask", "a list is doubt, and names no path"),
            _reads("../keys/a", "deny", "a protected folder may be outside `root`"),
            _reads("my keys/a", "deny", "a path is not split into words, even at a space"),
            _reads(f"../{word}.py", "allow", "it is outside `root`, but is not protected"),
            Case(word, {"path": ".env"}, "deny", "protection holds for a tool with no rule too"),
            Case("grep", {"path": "."}, "allow", "`.` holds protected paths, but is not in one"),
            _reads("[id]/a", "deny", "a protected path is plain text, and no pattern"),
            _reads("i", "allow", "a protected path is plain text, and no pattern"),
            Case("grep", {"pattern": ".env"}, "allow", 'only "file_path" and "path" are paths'),
            Case("write", {"file_path": "a", "content": ".env"}, "allow", "content is no path"),
            Case("grep", dict.fromkeys(OTHER_KEYS, ".env"), "allow", "no other key names a path"),
            *(_reads(each, "deny", real) for each in ("./.env", "src/../.env", "../Shop/.env")),
            _reads(rules.root / ".env", "deny", real),
            _reads("src/Keys/a", "deny", "the folder is protected, though it is not there yet"),
            _reads(".git/../a.py", "allow", "it leads out of the protected folder again"),
            *(_reads(each, "allow", alike) for each in (".gitignore", ".env.example", "a.env")),
            _reads("src/.env", "allow", "only the .env in the project's own folder is protected"),
            _reads("../.env", "allow", "it leads to another folder's .env"),
            *(_reads(each, "allow", as_it_is) for each in (" .env", "'.env'", "a;.env", ".en?")),
            _reads("~/../.env", "deny", "here ~ is an ordinary name, so this leads to .env"),
            _reads(
                "$PATH/../.env", "deny", "here $PATH is an ordinary name, so this leads to .env"
            ),
            *(_reads(each, "deny", capitals) for each in (".ENV", ".Git/a", "src/keys/a")),
            _reads("../SHOP/.env", "deny", f"{capitals}, in the name of `root` too"),
        ]
        if os.name != "nt":
            cases.append(_reads(".git\\a", "allow", "on this system, \\ is a part of a name"))
        judge(stage, rules, cases)
        roundabout = replace(rules, root=rules.root / "src" / "..")
        judge(stage, roundabout, [_reads(".env", "deny", "`root` has `..` in it: resolve it too")])
        relative = replace(rules, root=Path(word))
        judge(stage, relative, [_reads(".env", "deny", "`root` may be a relative path")])
        free = _reads(".env", "allow", "this policy protects nothing")
        judge(stage, replace(rules, protected=()), [free])
        whole = Policy(rules.root, ask=[Rule("read")], protected=[str(rules.root)])
        inside = "`root` itself is protected, by its full path, whatever the rules say"
        judge(stage, whole, [_reads(each, "deny", inside) for each in ("a", "")])
        nothing = "`root` is protected, but this call names no path, not even an empty one"
        judge(stage, whole, [Case("read", {}, "ask", nothing)])
        judge(stage, replace(whole, ask=[]), [_reads("a", "deny", inside)])

    return alone(play)


def protected_paths_in_commands(draw: Draw) -> Scenario:
    """Deny a command if any of its words leads to a protected path, or into one."""
    word, why = draw.word(), "one of the command's words leads to a protected path"
    denied = ["cat .env", f"cp .env {word}", "ls; cat -n src/../.ENV|wc", "cat '.e'nv; ls"]
    denied += [".git/hooks/run", f'cat "my keys/{word}"', "ls .git/", "cat ../Shop/.env"]
    cases = [
        *(bash(each, "deny", why) for each in denied),
        bash("cat .env > a", "deny", f"{why}, and doubt leaves deny alone"),
        bash("cat '.env' $a", "deny", f"{why}: even in doubt, a word loses its quotes"),
        bash("ls keys", "deny", f"{why}, though it has no dot or slash, and is not there yet"),
        bash("ls; keys", "deny", f"{why}: the first word of a part counts too"),
        bash("cat -a/../.env", "deny", f"{why}, though it begins like an option"),
        bash("cat a=b/../.env", "deny", f"{why}, though it has = in it"),
        bash("cat */../.env", "deny", f"{why}, though that word is itself in doubt"),
        bash("echo .env", "deny", f"{why}, whatever the program would do with it"),
        Case(word, {"command": "cat .env"}, "deny", f"{why}, though no rule matches"),
        bash("cat .env 'a", "deny", f"{why}, though a quote is left open"),
        bash("echo 'a; cat .env", "deny", f"{why}, though an earlier part leaves a quote open"),
        bash("cat .env; echo 'a", "deny", f"{why}, though a later part leaves a quote open"),
        bash(f"cat -n {'a ' * 20}-- .env b", "deny", f"{why}, however many words come before it"),
        bash("cat a#b .env", "deny", f"{why}, and a # does not hide the words after it"),
        bash("cat a # .env", "deny", f"{why}: `shlex.split` gives the words after a # too"),
        bash("cat '.env", "ask", "`part.split()` leaves the quote on, and '.env is no such path"),
        bash("cat .en? <.env", "ask", "it is in doubt, but no word, as written, is such a path"),
        bash("cat .env*", "ask", "it is in doubt, and a word is no pattern"),
        bash("cd src; cat .env", "deny", f"{why}: every word is resolved from `root`"),
        bash("cat .gitignore src/.env", "allow", "no word leads to a protected path"),
        bash("make --from=.env", "allow", "that is one word, and no such path"),
        Case("grep", {"command": "cat .env"}, "deny", f"{why}, whichever tool takes it"),
        bash("echo 'about .env files'", "allow", "in quotes that is one word, and no such path"),
        Case("bash", {"command": "ls", "path": ".env"}, "deny", "the path counts too"),
        Case("bash", {"command": ";", "path": ".env"}, "deny", "with no parts, a path counts"),
        Case("bash", {"command": "cat .env", "path": "a"}, "deny", why),
        Case("bash", {"command": "cat .env", "path": 7}, "deny", f"{why}, and doubt leaves deny"),
    ]
    odd_words = [  # Windows takes neither for a path.
        bash(f"echo {'a' * 300}", "allow", "a word that is too long for a file's name is no fault"),
        bash("cat http://../.env", "deny", f"{why}, though it begins like a URL"),
    ]

    def play(stage: Stage) -> None:
        rules = _project(stage, ".env", ".git", "my keys", "keys")
        full = shlex.quote((rules.root / ".env").as_posix())
        judge(stage, rules, [*cases, bash(f"cat {full}", "deny", f"{why}, by its full path")])
        if os.name != "nt":
            judge(stage, rules, odd_words)
        named = bash("cat .env", "deny", f"{why}, even though an allow rule names it")
        asked = bash("git add .env", "deny", f"{why}, even though an ask rule matches")
        rules = replace(rules, allow=commands("cat .env"), ask=commands("git"))
        judge(stage, rules, [named, asked])

    return alone(play)


def links_to_protected_paths(draw: Draw) -> Scenario:
    """A path is judged by the real place that it leads to, and so is a protected one."""
    word, why = draw.word(), "it is a link to a protected place"
    links = {word: ".env", "Door": ".git/hooks", "Keys": "src", "far": word, "new": ".git/new"}
    links[".git/out"] = "../a.py"

    def play(stage: Stage) -> None:
        rules = _project(stage, ".env", ".git", "Keys")
        judge(stage, rules, [_reads(each, "allow", "it is no link") for each in (word, "src/a")])
        (rules.root / ".git/hooks").mkdir()
        try:
            for link, target in links.items():
                (rules.root / link).symlink_to(Path(target), link in ("Door", "Keys"))
        except OSError:
            return  # Windows may not allow links.
        if (rules.root / word).is_symlink():
            cases = [_reads(word, "deny", f"{why} now, though it was not at an earlier call")]
            cases.append(_reads("Door/a", "deny", "Door, with a capital, is a link to .git/hooks"))
            if os.name != "nt":  # Windows takes out `..` before it follows a link.
                cases.append(_reads("Door/../a", "deny", "Door is a link to .git/hooks"))
            cases.append(bash(f"cat {word}", "deny", f"{word} is a link to a protected place"))
            cases.append(
                _reads("src/a", "deny", "the protected Keys, with a capital, links to src")
            )
            cases.append(_reads(".git/out", "allow", "it is a link to a.py, its real place"))
            cases.append(_reads("far", "deny", "it is a link to a link to .env"))
            cases.append(_reads("new", "deny", "it is a link to .git/new, which is not there yet"))
            judge(stage, rules, cases)

    return alone(play)


def generated(draw: Draw, size: int = 1) -> Scenario:
    """Rules, parts, doubt and protected paths all hold together, and the strictest wins."""
    yes, maybe, no, unknown, sub, secret = draw.words(6)
    rules = policy(
        commands(yes, maybe, f"{no} {sub}"),
        commands(f"{maybe} {sub}"),
        commands(no),
        [f".{secret}"],
    )
    parts: list[tuple[str, Decision, str]] = [
        (f"{yes} -v {no}", "allow", "is allowed"),
        (f"  '{yes}'", "allow", "is allowed"),
        (f"{maybe} {sub}s .{secret}s", "allow", "is allowed"),
        (f'{maybe}  "{sub}" -v', "ask", "matches an ask rule"),
        (f"{unknown} {yes}", "ask", "matches no rule"),
        (f"{yes}-{sub}", "ask", "matches no rule"),
        (f"{yes} a{draw.choice(DOUBTFUL)}b", "ask", "is in doubt"),
        (f"{no} {sub}", "deny", "matches a deny rule"),
        (f"{no} it's", "deny", "matches a deny rule"),
        (f"{yes} -v ./.{secret.upper()}/a", "deny", "names a protected path"),
    ]
    cases = []
    for _ in range(15):
        chosen = [*draw.choices(parts[:3], k=size - 1), *draw.choices(parts, k=min(size, 2))]
        draw.shuffle(chosen)
        command = chosen[0][0] + "".join(draw.choice(JOINS) + each[0] for each in chosen[1:])
        part, want, why = max(chosen, key=lambda each: STRICTNESS.index(each[1]))
        cases.append(bash(command, want, f"its least allowed part, `{part.strip()}`, {why}"))
    return decisions((rules, cases))
