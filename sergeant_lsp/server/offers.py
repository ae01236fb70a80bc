"""Asks the user, once, whether to use a model that was found, and whether on every save."""

import asyncio
from typing import TYPE_CHECKING

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from sergeant_lsp.core.errors import SergeantError

if TYPE_CHECKING:
    from sergeant_lsp.operations.offers import Question
    from sergeant_lsp.server.state import Server


class ModelOffers:
    def __init__(self, server: "Server") -> None:
        self._server = server
        self._turn = asyncio.Lock()
        self._asked: set[str] = set()
        """In this run of the server, whatever came of it."""

    @property
    def are_possible(self) -> bool:
        """Whether there is anything to choose, in an editor that can ask."""
        route = self._server.route
        is_found = route.is_ready or bool(route.status and route.status.offers)
        has_chosen = bool(route.settings and route.settings.accepted)
        return (is_found or has_chosen) and bool(
            self._server.client_supports("window.show_message")
        )

    def consider(self) -> None:
        """The route has been found."""

        async def in_turn() -> None:
            async with self._turn:
                await self._offer_model(again=False)
                await self._offer_background(again=False)

        if self.are_possible:
            self._server.begin(in_turn())

    async def repeat(self) -> None:
        """The user wants to choose again."""
        route = self._server.route
        route.look(again=True)
        await route.settled()
        if not self.are_possible:
            raise SergeantError(
                f"There is nothing to choose. {route.status and route.status.detail}"
            )
        self._asked.add("background")
        await self._offer_model(again=True)
        await self._offer_background(again=True)

    async def _offer_model(self, again: bool) -> None:
        from sergeant_lsp.operations.offers import name_of, not_declined, which_model

        route = self._server.route
        await route.settled()
        if not (status := route.status):
            return
        offers = list(status.offers)
        if offers and not again:
            offers = await asyncio.to_thread(not_declined, offers)
            offers = [offer for offer in offers if name_of(offer) not in self._asked]
        has_chosen = again and bool(route.settings and route.settings.accepted)
        if offers or has_chosen:
            self._asked.update(map(name_of, offers))
            await self._put(which_model(status, offers, has_chosen))

    async def _offer_background(self, again: bool) -> None:
        from sergeant_lsp.operations.offers import check_answer_holds, whether_on_save

        route = self._server.route
        await route.settled()
        if not (route.is_ready and (status := route.status)):
            return
        question = whether_on_save(status)
        if again or (status.background is None and "background" not in self._asked):
            self._asked.add("background")
            await self._put(question, declines_if_closed=not again)
            await route.settled()
            if again and route.settings:
                await asyncio.to_thread(check_answer_holds, route.settings)

    async def _put(self, question: "Question", declines_if_closed: bool = True) -> None:
        """Closing it is an answer too. An editor that cannot show it has given none."""
        actions = [types.MessageActionItem(title) for title in question.answers]
        params = types.ShowMessageRequestParams(
            types.MessageType.Info, f"Sergeant: {question.text}", actions
        )
        try:
            chosen = await self._server.window_show_message_request_async(params)
        except JsonRpcException:
            return
        answer = chosen or (actions[-1] if declines_if_closed else None)
        if answer and (store := question.answers.get(answer.title)):
            await asyncio.to_thread(store)
            self._server.route.look()
