from random import Random

import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from core.actions.approving import approve
from core.actions.declining import reject
from core.actions.kind import Change
from core.evaluation.earned import Record, earned_automation
from core.labeling.figures import kappa
from core.orders.refunds import Rejection
from core.shared.period import Period
from tests.support.shop import NOW, SAM, SUE, usd


def test_kappa_is_scikit_learns():
    random = Random(3)
    for _ in range(40):
        firsts = ["a", "b", *random.choices("abcde", [9, 4, 2, 1, 1], k=random.randrange(200))]
        care = random.random()
        seconds = [first if random.random() < care else random.choice("abcdef") for first in firsts]
        assert kappa(list(zip(firsts, seconds, strict=True))) == pytest.approx(cohen_kappa_score(firsts, seconds))
    assert kappa([]) is kappa([("a", "a")] * 3) is None


@pytest.mark.parametrize(("successes", "trials"), [(0, 5), (1, 1), (7, 10), (59, 59), (970, 1000), (99_990, 100_000)])
def test_the_lower_bound_is_scipys(successes, trials):
    exact = binomtest(successes, trials, alternative="greater").proportion_ci(0.95, method="exact").low
    assert Record(trials, successes).lower_bound == pytest.approx(exact, abs=1e-9)


def test_earned_automation_counts_each_proposal_once_and_what_would_have_been_paid_wrongly(desk, inbox):
    def confirmed(ticket, price):
        inbox.ask_refund(ticket, price)
        return inbox.write(ticket, "Yes please.")["idempotency_key"]

    approve(desk, SAM, confirmed("A", "25.00"), seconds_on_screen=30)
    approve(desk, SAM, confirmed("B", "20.00"), change=Change(amount=usd(15)), reason="Less.")
    reject(desk, SAM, confirmed("C", "25.01"), Rejection.NOT_ELIGIBLE, reason="Used.")
    confirmed("UNDECIDED", "10.00")
    large = inbox.ask_refund("D", "2500.00")["idempotency_key"]
    approve(desk, SAM, large), approve(desk, SUE, large)

    [(currency, earned)] = earned_automation(desk, SUE, Period.ending(NOW.date(), 1)).items()
    assert currency == "USD"
    assert [(band.clause_id, band.up_to, band.decided, band.unchanged) for band in earned.bands] == [
        ("R-1", usd(25), 2, 1),
        ("R-1", usd(50), 1, 0),
        ("R-1", None, 1, 1),
    ]
    first, second, *_, last = ((one.limit, one.decided, one.wrongly_paid, one.seconds_saved) for one in earned.what_ifs)
    assert (first, second) == ((usd(25), 2, usd(5), 30), (usd(50), 3, usd("30.01"), 30))
    assert last == (usd("499.99"), 3, usd("30.01"), 30)
