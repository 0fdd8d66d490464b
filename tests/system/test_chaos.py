from tests.support.chaos import Chaos
from tests.support.cluster import Cluster, small_disk


def test_one_of_each_fault_loses_nothing(request, tmp_path, data):
    """`python -m benchmarks.faults` is the long form, with default settings."""
    is_production = request.config.getoption("production")
    services = request.getfixturevalue("services") if is_production else None
    with (
        small_disk(tmp_path / "disk") as can_fill,
        Cluster(tmp_path, tmp_path / "disk", data, services, lease_seconds=3) as cluster,
    ):
        chaos = Chaos(cluster, seed=0, can_fill_disk=can_fill)
        chaos.run(fault_count=1 + len(chaos.faults), submissions_each=4)
    assert len(chaos.recoveries) == 1 + len(chaos.faults)
