"""Checks each N.schema.json in the working directory: N.good*.json must validate, and N.bad*.json must not."""
import json
import pathlib
import sys

try:
    from jsonschema import Draft202012Validator
except ImportError:
    sys.exit(77)


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


faults = []
checked = 0
for path in sorted(pathlib.Path().glob("*.schema.json")):
    Draft202012Validator.check_schema(read(path))
    validator = Draft202012Validator(read(path))
    for verdict in "good", "bad":
        for document in pathlib.Path().glob(path.name.replace("schema", verdict + "*")):
            errors = [error.message for error in validator.iter_errors(read(document))]
            checked += 1
            if bool(errors) != (verdict == "bad"):
                faults.append(f"{document}: {read(document)!r:.300}: {errors or 'was accepted'}")
sys.exit("\n".join(faults) if faults else 0 if checked else "there was nothing to check")
