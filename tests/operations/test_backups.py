import shutil
import threading
import zipfile
from dataclasses import replace

import pytest

from core.actions.approving import approve
from core.actions.declining import cancel
from core.actions.refunds.by_hand import mark_paid
from core.actions.refunds.proposing import propose
from core.audit.verifying import verify_log
from core.operations.archive import BadBackup
from core.operations.backups import DeskInTheWay, back_up, copy_to, restore
from core.operations.worker import work_once
from core.reconciliation.reconciling import reconcile
from core.settings import load_settings
from core.shared.errors import BadInput, DeskError
from core.shared.roles import OPERATOR
from core.shop.current import current_shop
from core.wiring import open_desk, unopened_desk
from db.copying import TargetNotEmpty, copy_sqlite_file
from tests.support.refunding import approved, case, refund, refundable
from tests.support.shop import ADA, SAM, SUE, a_line, an_order, store_orders


@pytest.fixture
def desk(desk):
    store_orders(desk, *(an_order(str(1001 + n), a_line("Lamp", "100.00")) for n in range(30)))
    return desk


def elsewhere(desk, tmp_path, **settings):
    return unopened_desk(
        load_settings(**{"home": tmp_path / "other", "database_url": None} | settings), clock=desk.clock
    )


def payments(desk):
    return [payment.amount.plain for payment in desk.adapters.payments.refunds()]


def stopped(desk):
    with desk.read() as tx:
        return current_shop(tx).stopped


def test_a_backup_taken_under_load_verifies_and_reconciles(desk, tmp_path):
    begun = threading.Event()

    def work():
        for n in range(20):
            approved(desk, ticket=f"T{n}", order=str(1001 + n))
            work_once(desk)
            begun.set()

    load = threading.Thread(target=work)
    load.start()
    begun.wait()
    back_up(desk, ADA, tmp_path / "b")
    load.join()
    other = elsewhere(desk, tmp_path)
    assert restore(other, tmp_path / "b").why_stopped is None
    assert verify_log(other, OPERATOR).entries > 5
    assert reconcile(other, OPERATOR).breaks == ()


@pytest.mark.parametrize("backed_up", ["before the proposal", "before the approval", "before the payment"])
def test_a_restore_from_before_a_payment_does_not_pay_it_again(desk, tmp_path, backed_up):
    steps = {
        "before the proposal": lambda: propose(desk, SAM, "T1", "1001", amount="70.00", reason="dented"),
        "before the approval": lambda: approve(desk, SAM, "T1:refund:1001"),
        "before the payment": lambda: work_once(desk),
    }
    for moment, step in steps.items():
        if moment == backed_up:
            back_up(desk, ADA, tmp_path / "b")
        step()
    other = elsewhere(desk, tmp_path)
    other.settings.home.mkdir()
    shutil.copy(desk.settings.home / "sandbox.db", other.settings.home)
    restore(other, tmp_path / "b")
    work_once(other)
    assert refundable(other) == "30.00"
    with pytest.raises(DeskError, match=r"30\.00"):
        approved(other, ticket="T2")
    assert payments(other) == ["70.00"]


def test_an_approval_that_the_provider_never_heard_of_must_be_given_again(desk, tmp_path):
    paid, withdrawn = approved(desk), approved(desk, "20.00", ticket="T2", order="1002")
    back_up(desk, ADA, tmp_path / "b")
    cancel(desk, SUE, withdrawn)
    work_once(desk)
    other = elsewhere(desk, tmp_path)
    other.settings.home.mkdir()
    copy_sqlite_file(desk.settings.home / "sandbox.db", other.settings.home / "sandbox.db")
    assert restore(other, tmp_path / "b").to_approve == [withdrawn]
    work_once(other)
    assert (payments(other), refund(other, paid).state) == (["70.00"], "succeeded")
    assert (case(other, "T2").state, case(other, "T2").reason) == ("queued", "approved_before_restore")
    approve(other, SAM, withdrawn)
    work_once(other)
    assert (sorted(payments(other)), verify_log(other, OPERATOR).dispositions) == (["20.00", "70.00"], 3)


@pytest.mark.parametrize("paying_now", ["manual", "sandbox"])
def test_with_a_payout_list_a_restored_desk_stays_stopped_and_can_record_a_payment(desk, tmp_path, paying_now):
    key = approved(replace(desk, settings=desk.settings.model_copy(update={"payments": "manual"})))
    back_up(desk, ADA, tmp_path / "b")
    other = elsewhere(desk, tmp_path, payments=paying_now)
    assert "refund mark-paid" in restore(other, tmp_path / "b").why_stopped
    assert (mark_paid(other, SAM, key, "bank 17").state, stopped(other)) == ("succeeded", True)


def test_a_torn_or_changed_backup_restores_nothing(desk, tmp_path):
    back_up(desk, ADA, tmp_path / "b")
    (tmp_path / "torn").write_bytes((tmp_path / "b").read_bytes()[:-300])
    with zipfile.ZipFile(tmp_path / "b") as good, zipfile.ZipFile(tmp_path / "changed", "w") as changed:
        for name in good.namelist():
            changed.writestr(name, good.read(name).replace(b"Lamp", b"Sofa"))
    for name, cause in (("torn", "cut off"), ("changed", "checksum")):
        with pytest.raises(BadBackup, match=cause):
            restore(elsewhere(desk, tmp_path), tmp_path / name)
    assert list((tmp_path / "other").iterdir()) == []


def test_a_desk_is_replaced_only_when_asked_and_idle_and_is_kept(desk, tmp_path):
    back_up(desk, ADA, tmp_path / "b")
    running = open_desk(elsewhere(desk, tmp_path).settings, create=True)
    with pytest.raises(DeskInTheWay, match="--replace"):
        restore(elsewhere(desk, tmp_path), tmp_path / "b")
    with pytest.raises(DeskInTheWay, match="running"):
        restore(elsewhere(desk, tmp_path), tmp_path / "b", replace_desk=True)
    running.database.close()
    assert restore(elsewhere(desk, tmp_path), tmp_path / "b", replace_desk=True).set_aside.exists()


def test_a_backup_overwrites_no_other_file(desk, tmp_path):
    (tmp_path / "orders.csv").write_text("order_id")
    with pytest.raises(BadInput, match="left alone"):
        back_up(desk, ADA, tmp_path / "orders.csv")


@pytest.mark.servers
def test_a_desk_moves_to_postgresql_and_back_and_only_one_of_them_pays(desk, tmp_path, postgres):
    key, url = approved(desk), postgres.new_database()
    copy_to(desk, ADA, url)
    moved = open_desk(load_settings(database_url=url), clock=desk.clock)
    work_once(desk)
    assert (stopped(desk), stopped(moved), payments(desk)) == (True, False, [])
    work_once(moved)
    approved(moved, ticket="T2", order="1002")
    with pytest.raises(TargetNotEmpty):
        copy_to(desk, ADA, url)

    back_up(moved, ADA, tmp_path / "b")
    for target in (None, postgres.new_database()):
        other = elsewhere(desk, tmp_path, database_url=target)
        restore(other, tmp_path / "b")
        assert refund(other, key).state == "succeeded"
        assert verify_log(other, OPERATOR).dispositions == 2
