"""The journal that chapter 7 is given, and its solution under a kill that is not simulated."""

import os
import runpy
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from looplab.given import _locks
from looplab.given.journals import Journal
from looplab.given.payments import Bank
from looplab.scripted import ScriptedModel, reply, say, tool_use
from tests.support import chapter_named


def test_a_record_torn_at_any_byte_is_as_if_never_written(tmp_path):
    records = [{"job": "Pay Müller\u2028\n"}, ["started", None]]
    journal = Journal(tmp_path / "session.jsonl")
    assert journal.read() == []
    for record in records:
        journal.append(record)
    whole = journal.path.read_bytes()
    for size in range(len(whole) + 1):
        journal.path.write_bytes(whole[:size])
        kept = records[: whole[:size].count(b"\n")]
        assert journal.read() == kept
        journal.append("next")
        assert journal.read() == [*kept, "next"]


def test_a_format_1_journal_opens_and_grows_in_the_same_format(tmp_path):
    stored = b'{"job": "Pay M\\u00fcller"}\n{"started": "toolu_01"}\n'
    journal = Journal(tmp_path / "session.jsonl")
    journal.path.write_bytes(stored + b'{"resu')
    assert journal.read() == [{"job": "Pay Müller"}, {"started": "toolu_01"}]
    journal.append({"result": None})
    assert journal.path.read_bytes() == stored + b'{"result": null}\n'
    assert list(tmp_path.iterdir()) == [journal.path]


def test_a_damaged_line_is_named_and_left_as_it_is(tmp_path):
    journal = Journal(tmp_path / "session.jsonl")
    journal.path.write_bytes(damaged := b'1\n{"sta\n3\n')
    with pytest.raises(ValueError, match=r"Line 2 of .*session\.jsonl is damaged"):
        journal.read()
    assert journal.path.read_bytes() == damaged


def test_writers_and_a_reader_at_once_lose_nothing(tmp_path):
    path = tmp_path / "session.jsonl"
    path.write_bytes(b'{"torn')

    def write(name):
        for number in range(150):
            Journal(path).append([name, number, "x" * 20_000])

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, name) for name in "abc"]
        sizes = [len(Journal(path).read()) for _ in range(20)]
    assert [writer.exception() for writer in writers] == [None] * 3
    assert sizes == sorted(sizes)
    records = Journal(path).read()
    for name in "abc":
        assert [number for who, number, _ in records if who == name] == list(range(150))


def test_another_process_is_waited_for_and_its_death_frees_the_journal(tmp_path):
    journal = Journal(tmp_path / "session.jsonl")
    half_a_record = (
        "import runpy, sys\n"
        "locked = runpy.run_path(sys.argv[1])['locked']\n"
        "with open(sys.argv[2], 'ab', buffering=0) as file, locked(file):\n"
        "    file.write(b'\"fir'); print(flush=True); input()\n"
        "    file.write(b'st\"\\n\"seco'); print(flush=True); input()\n"
    )
    command = [sys.executable, "-c", half_a_record, _locks.__file__, journal.path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with ThreadPoolExecutor() as pool, subprocess.Popen(command, **pipes) as other:
        other.stdout.readline()
        mine = pool.submit(journal.append, "mine")
        other.stdin.write(b"\n")
        other.stdout.readline()
        waited = not mine.done()
        other.kill()
    assert waited
    assert journal.read() == ["first", "mine"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_the_solution_survives_a_real_sigkill_inside_a_tool(tmp_path):
    run = runpy.run_path(str(chapter_named("ch07").solution_file))["run"]
    journal, bank = Journal(tmp_path / "session.jsonl"), Bank(tmp_path / "books.txt")
    pays = [tool_use("pay", {"supplier": name, "amount": 5}) for name in ("Otter", "Maple")]
    if (child := os.fork()) == 0:
        try:
            pay, statement = bank.tools()
            really = pay.call
            pay.call = lambda input: (really(input), os.kill(os.getpid(), signal.SIGKILL))
            run(ScriptedModel([reply(*pays)]).client, journal, "Pay.", [pay, statement], 5)
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL

    model = ScriptedModel([say("Done.")])
    assert run(model.client, journal, "Pay.", bank.tools(), 5).text == "Done."
    assert bank.statement() == "Paid 5 to Otter.\nPaid 5 to Maple."
    results = model.requests[0]["messages"][-1]["content"]
    assert [result.get("is_error") for result in results] == [True, None]
