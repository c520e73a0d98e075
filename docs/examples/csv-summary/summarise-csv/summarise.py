"""Summarises each column of a CSV file in one pass, in bounded memory."""
import argparse
import csv
import json
import re
import sys
from collections import Counter
from decimal import Decimal
from pathlib import Path
from unicodedata import normalize

MAX_DISTINCT = 10_000


class Column:
    def __init__(self, name, mark):
        self.name, self.mark = name, mark
        self.number = re.compile(rf"[-+]?([0-9]+(\{mark}[0-9]*)?|\{mark}[0-9]+)([eE][-+]?[0-9]{{1,2}})?")
        self.values, self.too_many = Counter(), False
        self.filled = self.numbers = self.total = 0
        self.least = self.most = self.odd = None

    def add(self, cell, line):
        if not cell:
            return
        self.filled += 1
        if cell in self.values or len(self.values) < MAX_DISTINCT:
            self.values[cell] += 1
        else:
            self.too_many = True
        if self.number.fullmatch(cell):
            value = Decimal(cell.replace(self.mark, "."))
            self.numbers += 1
            self.total += value
            self.least = value if self.least is None else min(self.least, value)
            self.most = value if self.most is None else max(self.most, value)
        elif self.odd is None:
            self.odd = {"line": line, "value": cell}

    def summary(self):
        found = {"name": self.name, "filled": self.filled, "numbers": self.numbers}
        found["distinct"] = f"over {MAX_DISTINCT}" if self.too_many else len(self.values)
        if self.filled and self.numbers == self.filled:
            return found | {"min": self.least, "max": self.most, "sum": self.total, "mean": self.total / self.numbers}
        if self.odd and (self.numbers or re.match(r"\W*[0-9]", self.odd["value"])):
            found["not_a_number"] = self.odd
        return found if self.too_many else found | {"commonest": dict(self.values.most_common(5))}


def summarise(text, options):
    for _ in range(options.skip):
        text.readline()
    start = text.tell()
    first = next((line for line in iter(text.readline, "") if line.strip()), "")
    text.seek(start)
    delimiter = options.delimiter or max(",;\t|", key=re.sub(r'"[^"]*"', "", first).count)
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    records = ([normalize("NFC", cell).strip() for cell in record] for record in reader)
    columns, rows = None, 0
    try:
        for record in filter(any, records):
            line = reader.line_num + options.skip
            if columns is None:
                if len(record) > 2 and not any(record[1:]):
                    sys.exit(f"Line {line} looks like a title and not a header; give --skip")
                columns = [Column(name, options.decimal) for name in record]
            elif len(record) != len(columns):
                sys.exit(f"Line {line} has {len(record)} fields and the header {len(columns)}; try --skip or --delimiter")
            elif options.totals != "keep" and re.fullmatch(r"(?i)(grand |sub)?totals?:?|sum", record[0]):
                if not options.totals:
                    sys.exit(f"Line {line} looks like a total, which would count twice; give --totals drop or keep")
            else:
                rows += 1
                for column, cell in zip(columns, record):
                    column.add(cell, line)
    except csv.Error as fault:
        sys.exit(f"Line {reader.line_num + options.skip} is not CSV: {fault}")
    if columns is None:
        sys.exit("The file is empty")
    return {"rows": rows, "columns": [column.summary() for column in columns if column.name or column.filled]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("folder", type=Path, help="where to write NAME.summary.json")
    parser.add_argument("--delimiter", help="default: the commonest of , ; tab and | in the header")
    parser.add_argument("--encoding", default="utf-8-sig")
    parser.add_argument("--skip", type=int, default=0, help="lines above the header")
    parser.add_argument("--decimal", choices=".,", default=".")
    parser.add_argument("--totals", choices=["drop", "keep"], help="rows that start with Total")
    options = parser.parse_args()
    try:
        with options.file.open(encoding=options.encoding, newline="") as text:
            summary = json.dumps(summarise(text, options), indent=2, ensure_ascii=False, default=float)
    except UnicodeError:
        sys.exit(f"The file is not {options.encoding}; give --encoding, such as cp1252 or utf-16")
    except (OSError, LookupError) as fault:
        sys.exit(str(fault))
    (options.folder / f"{options.file.stem}.summary.json").write_text(summary + "\n", encoding="utf-8")
    sys.stdout.reconfigure(encoding="utf-8")
    print(summary)


main()
