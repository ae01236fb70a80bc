"""What a repository says of its releases and of its working tree."""

from pathlib import Path

from sergeant_lsp.workspace.git.repository import Repository, open_repository


def tags_at_head(repository: Repository) -> list[str]:
    return (
        repository.git.ask("tag", "--no-column", "--points-at", "HEAD").split()
        if repository.head
        else []
    )


def last_tag(root: Path) -> str | None:
    """The nearest one before HEAD. One at HEAD names the release that is being judged."""
    repository = open_repository(root)
    if not repository or not repository.head:
        return None
    git, own = repository.git, tags_at_head(repository)
    if set(git.ask("tag", "--no-column", "--merged", "HEAD").split()) <= set(own):
        return None
    return git.ask("describe", "--tags", "--abbrev=0", *(f"--exclude={tag}" for tag in own), "HEAD")


def commit_time(repository: Repository) -> int | None:
    return (
        int(repository.git.ask("log", "-1", "--format=%ct", "HEAD", "--"))
        if repository.head
        else None
    )


def removed_since(repository: Repository, moment: float) -> list[str]:
    """The files that commits after that moment deleted or renamed."""
    wanted = ("--format=", "--name-only", "--no-renames", "--diff-filter=D")
    since = f"--max-age={int(moment) + 1}"
    return repository.git.fields("log", *wanted, since, "HEAD", "--") if repository.head else []
