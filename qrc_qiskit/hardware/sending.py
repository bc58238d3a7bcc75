"""Sending what several requests lack, as a whole or not at all."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from . import ledger
from .budget import Quote, forget_budget
from .chunk import Chunk
from .providers import HardwareError
from .request import Request

_approver: ContextVar[Callable[[Quote], None] | None] = ContextVar("approver", default=None)


@contextmanager
def asking_first(approve: Callable[[Quote], None]) -> Iterator[None]:
    """Within this block, show each quote to ``approve`` before spending. It raises to refuse."""
    token = _approver.set(approve)
    try:
        yield
    finally:
        _approver.reset(token)


def missing_chunks(requests: list[Request]) -> list[Chunk]:
    """The chunks that have neither results nor a live job, as the service now reports them."""
    missing = []
    for request in requests:
        with request.locked():
            for chunk in request.refresh():
                chunk.await_unconfirmed()
                missing += [chunk] * chunk.is_missing
    return missing


def quote(
    requests: list[Request], chunks: list[Chunk], budget: float | None, calls: int = 1
) -> Quote:
    """Settle every earlier attempt; then price some of the requests' chunks beside what is left."""
    provider = requests[0].provider
    if provider.billing == "reported":
        ledger.settle(provider)
    rates = ledger.learnt_rates(provider.name)
    whole = [rates.estimate(one) for request in requests for one in request.manifest.demands]
    return Quote.of(provider, budget, [chunk.estimate(rates) for chunk in chunks], calls - 1, whole)


def send_all(
    requests: list[Request], budget: float | None, calls: int = 1, approved: int | None = None
) -> None:
    """Send what is missing of several requests, or nothing if the whole would pass the budget.

    Args:
        requests: Requests to one provider.
        budget: The most QPU seconds for 28 days; None for the default.
        calls: How many calls of this size will be made, this one included. All must fit.
        approved: How many jobs the user has agreed to, if they were asked.

    Raises:
        ValueError: If the jobs do not fit the budget or the instance's allowance.
        HardwareError: If the service fails. A later call sends only what is still missing.
    """
    if (approve := _approver.get()) is not None and approved is None:
        approved = len(chunks := missing_chunks(requests))
        if chunks:
            approve(quote(requests, chunks, budget, calls))
    # The user may have taken a while to answer, so everything is checked again under the lock.
    with requests[0].locked():
        if not (chunks := missing_chunks(requests)):
            return
        if approved is not None and len(chunks) > approved:
            raise HardwareError("a job has failed since the plan was approved; repeat the call")
        offer = quote(requests, chunks, budget, calls)
        caps, instance = offer.caps(), offer.instance.id if offer.instance else None
        if budget is None and requests[0].provider.billing != "free":
            forget_budget()
        with requests[0].provider.batch(len(chunks), sum(offer.estimates)):
            for chunk, estimate, cap in zip(chunks, offer.estimates, caps, strict=True):
                chunk.send(estimate, cap, instance)
