"""Reads LinkedIn's data export. It also holds messages and contacts, so only the files and columns below are read."""

import csv
import io
import re
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from cloneapp.cv.resume import PRESENT, Resume
from cloneapp.cv.text import UnreadableCV

MAX_ENTRIES = 10_000
MAX_TABLE_BYTES = 1_000_000
_DATES = {"Started On": "start_date", "Finished On": "end_date"}
# For each file: the resume's list that it fills, and the field of each column. The first column marks the header row.
_TABLES = {
    "profile.csv": (
        "basics",
        {
            "First Name": "first_name",
            "Last Name": "last_name",
            "Headline": "label",
            "Summary": "summary",
            "Geo Location": "location",
            "Websites": "websites",
        },
    ),
    "positions.csv": (
        "work",
        {"Company Name": "name", "Title": "position", "Description": "summary", "Location": "location", **_DATES},
    ),
    "education.csv": (
        "education",
        {
            "School Name": "institution",
            "Degree Name": "study_type",
            "Start Date": "start_date",
            "End Date": "end_date",
            "Notes": "summary",
            "Activities": "courses",
        },
    ),
    "skills.csv": ("skills", {"Name": "name"}),
    "languages.csv": ("languages", {"Name": "language", "Proficiency": "fluency"}),
    "certifications.csv": ("certificates", {"Name": "name", "Authority": "issuer", "Started On": "date", "Url": "url"}),
    "projects.csv": ("projects", {"Title": "name", "Description": "description", "Url": "url", **_DATES}),
}
NOT_READ = "all of the export but your profile, positions, education, skills, languages, certifications and projects"


def read_linkedin(path: Path) -> Resume:
    """Read the export's zip, or the folder that it was unpacked to. Raises UnreadableCV."""
    files = _read_folder(path) if path.is_dir() else _read_zip(path)
    if not files.keys() & {"profile.csv", "positions.csv"}:
        raise UnreadableCV(
            "This is not LinkedIn's full export: it has no Profile.csv or Positions.csv. Ask for the larger archive."
        )
    lists = {_TABLES[name][0]: _read_table(name, data) for name, data in files.items()}
    for job in lists.get("work", []):
        if job["start_date"] and not job["end_date"]:
            job["end_date"] = PRESENT
    profile = next(iter(lists.get("basics", [])), {})
    name = f"{profile.get('first_name', '')} {profile.get('last_name', '')}"
    links = re.findall(r"https?://[^\s,\]]+", profile.get("websites", ""))  # written as [BLOG:https://…,OTHER:…]
    return Resume.model_validate({**lists, "basics": {**profile, "name": name, "profiles": links}})


def _read_folder(folder: Path) -> dict[str, bytes]:
    files = {}
    for path in folder.iterdir():
        if path.name.lower() in _TABLES:
            with path.open("rb") as file:
                files[path.name.lower()] = file.read(MAX_TABLE_BYTES + 1)
    return files


def _read_zip(path: Path) -> dict[str, bytes]:
    """Read the listed files into memory, each up to its limit. Of two with one name, the less nested is read."""
    files: dict[str, bytes] = {}
    try:
        with zipfile.ZipFile(path) as archive:
            if len(archive.infolist()) > MAX_ENTRIES:
                raise UnreadableCV(f"The zip holds over {MAX_ENTRIES:,} files. Unpack it, and give the folder.")
            for entry in sorted(archive.infolist(), key=lambda entry: entry.filename.count("/")):
                name = PurePosixPath(entry.filename).name.lower()
                if name in _TABLES and name not in files:
                    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                        raise NotImplementedError  # the other methods unpack without a bound
                    with archive.open(entry) as file:
                        files[name] = file.read(MAX_TABLE_BYTES + 1)
    except RuntimeError:
        raise UnreadableCV("The zip has a password or unusual compression. Unpack it, and give the folder.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError):
        raise UnreadableCV("This is not a zip, or it is damaged. Download it again.") from None
    return files


def _read_table(name: str, data: bytes) -> list[dict[str, str]]:
    """Return the listed columns of each row, by field. Notes may stand above the header row."""
    shown = name.capitalize()
    if len(data) > MAX_TABLE_BYTES:
        raise UnreadableCV(f"{shown} is over {MAX_TABLE_BYTES // 1_000_000} MB, too large for a profile.")
    try:
        rows = list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    except (UnicodeError, csv.Error):
        raise UnreadableCV(f"{shown} is not CSV in UTF-8. Use the file as LinkedIn sent it.") from None
    columns = _TABLES[name][1]
    first_column = next(iter(columns))
    start = next((number for number, row in enumerate(rows) if first_column in row), None)
    if start is None:
        if any(rows):
            raise UnreadableCV(f'{shown} has no column "{first_column}". Use the file as LinkedIn sent it.')
        return []
    records = [dict(zip(rows[start], row, strict=False)) for row in rows[start + 1 :] if any(row)]
    return [{field: record.get(column, "") for column, field in columns.items()} for record in records]
