def setup(world):
    rows = [{"item": name, "left": world.options["stock"], "note": "as good as new"} for name in ("tea", "jam")]
    world.state = {"shelf": rows, "sales": [], "signs": {"front.door": "open"}}


def ready(world):
    (world.folder / "sign.txt").write_text(world.state["signs"]["front.door"])


def shelf(world) -> list[dict]:
    return world.state["shelf"]


def sell(world, item: str, price: float) -> str:
    next(row for row in world.state["shelf"] if row["item"] == item)["left"] -= 1
    world.state["sales"].append({"item": item, "price": price, "at": world.now.isoformat()})
    return "sold"


def burn(world) -> None:
    world.state["shelf"].clear()
