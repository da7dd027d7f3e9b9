"""Do with a message what a user does: paste one of its lines into ov.toml."""

import re
import tomllib


def advised_lines(message):
    """The lines of `ov_assets.advice.choices` in a message, in their order."""
    lines = re.findall(r"(?m)^    (\S.*)$", str(message))
    assert lines, f"The message advises no line: {message}"
    return lines


def advised(message):
    """What each of those lines declares."""
    return [tomllib.loads(line) for line in advised_lines(message)]


def in_sentence(message):
    """What the lines within a message's sentences declare, such as `lesions = "all"`."""
    return tomllib.loads("\n".join(re.findall(r'[a-z_.]+ = (?:"[^"]*"|true|false)', str(message))))


def pasted(settings, message, choice=0):
    """The settings of a cohort or study, with one advised line added to its table."""
    declared = settings.model_dump(exclude_unset=True)
    for key, value in advised(message)[choice].items():
        declared[key] = declared.get(key, {}) | value if key == "fields" else value
    return type(settings).model_validate(declared)
