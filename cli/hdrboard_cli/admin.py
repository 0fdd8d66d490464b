"""Commands that manage challenges and accounts, on the server."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from hdrboard_cli.output import progress_bar
from hdrboard_cli.site import opened_site
from hdrboard_scoring.problems import InvalidInput

challenge_app = Typer(no_args_is_help=True, help="Manage challenges.")
user_app = Typer(no_args_is_help=True, help="Manage accounts.")

Name = Annotated[str, Argument(help="The account's public name.")]


@challenge_app.command()
def load(file: Annotated[Path, Argument(exists=True, dir_okay=False, help="A YAML file.")]) -> None:
    """Create or update a challenge, and import its splits."""
    with opened_site() as site:
        from hdrboard_cli.loading import load_challenge

        print(*load_challenge(site, file), sep="\n")


def report(
    challenge: Annotated[str, Argument(help="The challenge's slug.")],
    output: Annotated[
        Path | None, Argument(help="A new or empty folder.", show_default="SLUG-report")
    ] = None,
) -> None:
    """Write a challenge's tables and figures, and an archive of its public site."""
    with opened_site(existing=True) as site, site.session() as db:
        from hdrboard_server.challenges.service import get_challenge
        from hdrboard_server.report import service

        found = get_challenge(db, challenge)
        output = output or Path(f"{found.slug}-report")
        # Files of an earlier report would pass for this one's, in site/ even hidden ones.
        if output.exists() and (output.is_file() or any(output.iterdir())):
            raise InvalidInput(f"{output}: exists already. Give a new or empty folder.")
        contents = service.gather(site, db, None, found)
    with progress_bar("Drawing") as progress:
        for done, (name, content) in enumerate(service.render(contents), start=1):
            (output / name).parent.mkdir(parents=True, exist_ok=True)
            (output / name).write_bytes(content)
            progress(done, len(contents))
    print(
        f"Wrote {len(contents)} files to {output}. Only {output / 'site'} leaves hidden scores out."
    )
    if service.CAVEAT_FILE in contents:
        print((output / service.CAVEAT_FILE).read_text(), end="")


@user_app.command()
def add(
    name: Name,
    email: Annotated[str, Option(help="Shown only to organizers.")],
    organizer: Annotated[
        bool, Option("--organizer", help="May create and run challenges.")
    ] = False,
) -> None:
    """Create a verified account. The last line of output is its API token."""
    with opened_site() as site, site.session() as db:
        from hdrboard_server.accounts import passwords, service, tokens

        password = passwords.generate()
        user = service.create_user(db, name, email, password, organizer=organizer)
        token = tokens.create_api_token(db, user, "hdrboard user add")
        print(f"Created {user.name}, with the password {password} and this API token:\n{token}")


@user_app.command()
def reset(name: Name) -> None:
    """Give an account a new password, and end its sessions and tokens."""
    with opened_site() as site, site.session() as db:
        from hdrboard_server.accounts import passwords, service

        user, password = service.get_user(db, name), passwords.generate()
        service.replace_password(db, user, password)
        print(f"The new password of {user.name}:\n{password}")


@user_app.command()
def promote(name: Name) -> None:
    """Let an existing account create challenges, and be named as an organizer."""
    with opened_site() as site, site.session() as db:
        from hdrboard_server.accounts import service

        user = service.get_user(db, name)
        service.promote(db, user)
        print(f"{user.name} is now an organizer.")
