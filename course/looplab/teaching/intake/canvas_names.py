"""The names in a Canvas download: `NAME[_LATE]_USER_ATTACHMENT_FILE`.

Canvas's `lib/content_zipper.rb` makes them. NAME is the student's or the group's. It can end in
`_3`, and FILE can begin with `3_`, so three numbers in a row can be read in two ways.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

NAME = re.compile(
    r"(?:(?P<name>.*?)_)??(?P<late>LATE_)?(?P<id>\d+|(?<=anon_)[A-Za-z0-9]+)_"
    r"(?:(?P<attachment>\d+)_(?P<file>.+)|(?:text|link)\.html)"
)
SHORT = 2  # Digits. A number in a name, as in "Pair 12", has no more, and few ids have so few.


@dataclass(frozen=True)
class Upload:
    """One way to read a file's name."""

    name: str
    id: str
    late: bool
    attachment: int  # 0 for pasted text or a link.
    file: str

    @property
    def series(self) -> str:
        """Canvas adds -1, -2 to a file name that it has had from this student before."""
        return re.sub(r"-\d+(?=\.\w+$)", "", self.file).casefold()

    @property
    def reply_to(self) -> str:
        """The name under which Canvas takes a file back. It reads the first two bare numbers."""
        name = re.sub(r"_(?=\d)|(?<=\d)_", "", self.name)
        name = f"n{name}" if name.isdigit() else name or "anon"
        start = f"{name}_LATE" if self.late and self.name else name
        return f"{start}_{self.id}_{self.attachment}_{self.file}" if self.attachment else ""


def read_names(names: Iterable[str], ids: Collection[str]) -> dict[str, Upload]:
    """Each name that is Canvas's, read by the class's ids, or else like the others."""
    found = {name: both for name in names if (both := list(_readings(name)))}
    plain = {both[0].id for both in found.values() if len(both) == 1}
    widths = set(map(len, plain))

    def likelihood(upload: Upload) -> tuple[bool, ...]:
        is_long = len(upload.id) > SHORT and not 0 < upload.attachment < 10**SHORT
        return upload.id in ids, upload.id in plain, is_long, len(upload.id) in widths

    return {name: max(both, key=likelihood) for name, both in found.items()}


def _readings(whole: str) -> Iterator[Upload]:
    if not (named := NAME.fullmatch(whole)):
        return
    name, file = named["name"] or "", named["file"] or whole
    late = bool(named["late"]) or name.startswith("LATE_")
    name = "" if name.removeprefix("LATE_") == "anon" else name
    yield Upload(name, named["id"], late, int(named["attachment"] or 0), file)
    if name and not late and named["attachment"]:
        name, id = f"{name}_{named['id']}", named["attachment"]
        if more := re.fullmatch(r"(\d+)_(.+)", file):
            yield Upload(name, id, False, int(more[1]), more[2])
        elif file in ("text.html", "link.html"):
            yield Upload(name, id, False, 0, whole)
