import asyncio
from datetime import datetime
from itertools import takewhile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepwell.core.durations import as_epoch_ms
from stepwell.triggers.calendar import Calendar
from tests.support.sql import sql
from tests.triggers.conftest import Desk

pytestmark = pytest.mark.anyio


async def slots(desk):
    return [payload["scheduled_at"] for payload in await desk.payloads()]


@pytest.mark.parametrize(
    ("schedule", "start", "end", "fired"),
    [
        ("30 1 * * *", "2027-11-06T12:00Z", "2027-11-08T12:00Z", ["11-07T01:30:00-04:00", "11-08T01:30:00-05:00"]),
        ("30 2 * * *", "2027-03-13T12:00Z", "2027-03-15T12:00Z", ["03-14T03:00:00-04:00", "03-15T02:30:00-04:00"]),
        ("15,45 2 * * *", "2027-03-13T12:00Z", "2027-03-14T12:00Z", ["03-14T03:00:00-04:00"]),
        ("@hourly", "2027-11-07T04:30Z", "2027-11-07T06:30Z", ["11-07T01:00:00-04:00", "11-07T01:00:00-05:00"]),
        # Applied during the second pass of the repeated hour.
        ("30 1 * * *", "2027-11-07T06:10Z", "2027-11-08T12:00Z", ["11-08T01:30:00-05:00"]),
        # By Vixie's rule, a day of the month or a day of the week will do.
        ("0 9 2 * MON", "2027-01-01T00:00Z", "2027-01-05T00:00Z", ["01-02T09:00:00-05:00", "01-04T09:00:00-05:00"]),
        ("every:90", "2027-01-01T12:00:00.4Z", "2027-01-01T12:04Z", ["01-01T07:01:30-05:00", "01-01T07:03:00-05:00"]),
    ],
)
async def test_each_slot_fires_once_across_clock_changes(desk, schedule, start, end, fired):
    desk.clock.set(start)
    await desk.apply("t", f"[{{schedule: '{schedule}', timezone: America/New_York}}]")
    await desk.stay_up_until(end)
    assert await slots(desk) == [f"2027-{slot}" for slot in fired]


@pytest.mark.parametrize("schedule", ["@hourly", "every:3600"])
@pytest.mark.parametrize(
    ("missed", "outcomes", "hours"), [("once", ["started"] * 2, [5, 6]), ("skip", ["missed", "started"], [6])]
)
async def test_slots_missed_while_no_server_was_up_become_one_run_or_none(desk, schedule, missed, outcomes, hours):
    await desk.apply("t", f"[{{schedule: '{schedule}', missed: {missed}}}]")
    desk.clock.set("2027-01-01T05:00:10Z")
    desk.restart()
    await desk.stay_up_until("2027-01-01T06:30Z")
    assert (await desk.outcomes(), await slots(desk)) == (
        outcomes,
        [f"2027-01-01T0{hour}:00:00+00:00" for hour in hours],
    )


async def test_a_busy_server_catches_up_but_one_whose_machine_slept_does_not_flood(desk):
    await desk.apply("t", "[{schedule: 'every:10'}]")
    desk.clock.set("2027-01-01T00:00:35Z")
    await desk.stay_up_until("2027-01-01T00:00:35Z")
    assert len(await slots(desk)) == 3
    desk.clock.set("2027-01-02T00:00:05Z")
    await desk.stay_up_until("2027-01-02T00:00:05Z")
    assert (await slots(desk))[3:] == ["2027-01-02T00:00:00+00:00"]


async def test_slots_that_passed_while_the_trigger_was_off_never_fire(desk):
    await desk.apply("t", "[{schedule: '@hourly'}]")
    assert (await desk.triggers.set_enabled("t", "schedule", False)).next_fire_at is None
    await desk.stay_up_until("2027-01-01T05:30Z")
    await desk.triggers.set_enabled("t", "schedule", True)
    await desk.stay_up_until("2027-01-01T06:30Z")
    assert await slots(desk) == ["2027-01-01T06:00:00+00:00"]


async def test_a_clock_that_is_set_back_repeats_no_slot(desk):
    await desk.apply("t", "[{schedule: '@hourly'}]")
    await desk.stay_up_until("2027-01-01T01:30Z")
    desk.clock.set("2027-01-01T00:30Z")
    await desk.apply("t", "[{schedule: '@hourly', missed: skip}]")
    await desk.stay_up_until("2027-01-01T01:30Z")
    assert await desk.outcomes() == ["started"]


async def test_two_servers_that_see_one_slot_at_once_fire_it_once(desk):
    await desk.apply("t", "[{schedule: '@hourly'}]")
    other = Desk(desk.cli, desk.clock)
    async with other.workspace:
        for hour in range(1, 10):
            desk.clock.set(f"2027-01-01T0{hour}:00Z")
            await asyncio.gather(desk.work(), other.work())
    assert await desk.outcomes() == ["started"] * 9


async def test_a_disabled_a_needy_and_a_damaged_template_stop_no_other(desk):
    hourly = "[{schedule: '@hourly'}]"
    await desk.apply("off", hourly, more="isEnabled: false")
    await desk.apply("needy", hourly, more="inputs: [{key: branch, required: true}]")
    await desk.apply("keyless", hourly, steps="[{id: a, prompt: hello}]")
    for name in ("damaged", "sound"):
        await desk.apply(name, hourly)
    sql(desk.cli, """UPDATE definitions SET document = '{' WHERE document LIKE '%"damaged"%'""")
    restarted = Desk(desk.cli, desk.clock)
    async with restarted.workspace:
        await restarted.stay_up_until("2027-01-01T01:30Z")
    log = {firing.template_id: firing for firing in await desk.triggers.log()}
    assert {name: firing.outcome for name, firing in log.items()} == {
        **dict.fromkeys(("needy", "keyless", "damaged"), "bad input"),
        "off": "template disabled",
        "sound": "started",
    }
    assert "stepwell templates enable off" in log["off"].detail
    assert 'input "branch" is required' in log["needy"].detail


@given(
    st.sampled_from(["30 2 * * *", "15,45 1,2 * * *", "*/20 * * * *", "0 3 * * *", "0 */5 * * *", "every:5000"]),
    st.sampled_from(["2027-03-27T00:00Z", "2027-10-30T00:00Z"]),
    st.integers(1, 72 * 12).map(lambda n: n * 300_000),
)
def test_the_slot_that_stands_for_missed_ones_is_the_last_of_them(schedule, start, downtime):
    calendar = Calendar(schedule, "Europe/Paris")
    due = calendar.first_after(as_epoch_ms(datetime.fromisoformat(start)))
    last = [due, *takewhile(lambda slot: slot < due + downtime, calendar.slots_after(due))][-1]
    assert calendar.turn(due, due + downtime) == (last, True, calendar.first_after(last))


@pytest.mark.parametrize(("weekdays", "days"), [("SAT-SUN", [2, 3, 9]), ("5-0", [1, 2, 3]), ("sun-sun", [3, 10, 17])])
async def test_a_range_of_weekdays_may_end_on_sunday(desk, weekdays, days):
    assert [slot.day for slot in desk.triggers.preview(f"0 9 * * {weekdays}", count=3)] == days
