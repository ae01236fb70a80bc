"""An agent reviews from its own shell, and its findings appear in the open editor."""

import asyncio
import json

from semantic.changed_shop import CHANGED_CART, SHOP, claim, review_of

CART = "shop/cart.py"


async def test_packet_submit_and_an_open_editor(edit, repo, sergeant):
    repo.commit(SHOP)
    editor = await edit({CART: CHANGED_CART})
    await editor.open(CART)
    await editor.settles_on("PASS")

    async def run(*arguments, **options):
        return json.loads((await asyncio.to_thread(sergeant, *arguments, **options)).stdout)

    async def submit(*claims):
        review = json.dumps(review_of(*claims))
        report = await run("submit", "-", "--format", "json", input=review)
        await editor.finished(report)
        return report

    (bundle,) = (await run("packet"))["bundles"]
    (shown,) = bundle["files"]
    (added,) = [it for hunk in shown["hunks"] for it in hunk["lines"] if it["type"] == "add"]
    report = await submit(
        claim(file=shown["file"]["path"], line=added["newLine"], quote=added["content"]),
        claim(quote="amount = max(prices)", title="Invented"),
    )
    (diagnostic,) = [it for it in editor.diagnostics(CART) if it.code == "model-correctness"]
    assert editor.covered(CHANGED_CART, diagnostic.range) == added["content"].strip()
    await editor.settles_on("NEEDS WORK")
    assert (await editor.command("report.get"))["id"] == report["id"]

    await submit()
    await editor.settles_on("PASS")
    assert "model-correctness" not in [it.code for it in editor.diagnostics(CART)]
