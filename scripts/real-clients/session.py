"""What a check works with."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from clients import Client
from model import Call, Model, serving
from person import Person, attend
from project import Project


class Session:
    """One client in one fresh project, after `toolbang init`."""

    def __init__(self, client: Client, project: Project) -> None:
        self.client, self.project = client, project
        self.transcript = ""
        self.toolbang("init", "--client", client.name)

    def toolbang(self, *arguments: str) -> str:
        return self.project.run(self.project.toolbang, *arguments)

    def converse(self, *calls: Call | None, approved: tuple[str, ...] = ()) -> Model:
        """One conversation with nobody there."""
        with self.serving(calls) as model:
            self.transcript += self.client.converse(self.project, list(approved))
        return model

    def attend(self, person: Person, *calls: Call) -> Model:
        """One conversation in which the shell has no standing approval."""
        with self.serving(calls) as model:
            attend(self.client, self.project, model, person)
        self.transcript += f"The person was asked: {person.questions}\n"
        return model

    @contextmanager
    def serving(self, calls: Sequence[Call | None]) -> Iterator[Model]:
        with serving(list(calls)) as model:
            self.client.trust(self.project, model.url)
            yield model
        self.transcript += f"\nThe model was last sent: {model.conversation[-2 * len(calls) :]}\n"
        if not model.turns:
            message = f"the client never reached the model:\n{self.transcript}"
            raise RuntimeError(message)
