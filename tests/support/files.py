"""Writes the files of a test's project."""


def write_files(folder, files):
    """Text is written as UTF-8, with its line ends as they are."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
