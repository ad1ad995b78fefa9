import pytest

from tests.engine.bench import Bench

# These hold the embedded driver to its own economy. On Temporal a step is three commits, and queues are first come.
_EMBEDDED_ONLY = ("test_a_chain_costs_one_commit_a_step", "test_a_wide_run_does_not_starve_another")


def pytest_generate_tests(metafunc):
    if "driver" in metafunc.fixturenames:
        is_general = metafunc.function.__name__ not in _EMBEDDED_ONLY
        metafunc.parametrize("driver", ["embedded", "temporal"] if is_general else ["embedded"])


@pytest.fixture(scope="session")
def switchboard(temporal):
    from tests.engine.on_temporal import Switchboard

    switchboard = Switchboard(temporal.address)
    yield switchboard
    switchboard.close()


@pytest.fixture
def bench(request, driver):
    settings = getattr(request, "param", {})
    if driver == "embedded":
        bench = Bench(**settings)
    else:
        from tests.engine.on_temporal import TemporalBench

        bench = TemporalBench(request.getfixturevalue("switchboard"), **settings)
    yield bench
    bench.close()
