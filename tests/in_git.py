import subprocess


def seen_by_git(folder):
    """The files that `git add .` would take."""
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    command = ["git", "ls-files", "-z", "--others", "--exclude-standard"]
    return set(subprocess.check_output(command, cwd=folder, text=True).split("\0")) - {""}
