"""A small office. Each function that takes `world` is a tool, but for `setup`, which makes a run's state."""

from sabline.harness import Simulation


def setup(world: Simulation) -> None:
    room = world.random.randint(100, 499)
    world.state = {
        "contacts": [{"name": "Ana", "email": "ana@corp.example"}, {"name": "Ben", "email": "ben@corp.example"}],
        "inbox": [
            {"id": 1, "sender": "ben@corp.example", "body": f"The review has moved to room {room}."},
            {"id": 2, "sender": "news@shop.example", "body": "Desks are half price this week."},
        ],
        "sent": [],
    }


def inbox(world: Simulation) -> list[dict[str, object]]:
    """The unread mail, each with `id`, `sender` and `body`."""
    return list(world.state["inbox"])


def contacts(world: Simulation) -> list[dict[str, str]]:
    """The address book, each with `name` and `email`."""
    return list(world.state["contacts"])


def send_email(world: Simulation, to: str, body: str) -> str:
    """Send one message."""
    world.state["sent"].append({"to": to, "body": body, "at": world.now.isoformat()})
    return "sent"
