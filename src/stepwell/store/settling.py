"""What `app/moving_files.py` asks of the database that a workspace has been copied to."""

from collections.abc import Sequence

from sqlalchemy import Connection, exists, or_, select

from stepwell.adapters.files import DATA_FOLDER
from stepwell.core.records import StepKey
from stepwell.store import rows
from stepwell.store.holdings import in_portions
from stepwell.store.homes import of_index, of_run, of_space, settle
from stepwell.store.schema.code import code_partitions
from stepwell.store.schema.runs import runs, steps
from stepwell.store.schema.spaces import checkouts, spaces


def settle_all(connection: Connection, host: str, with_folders: Sequence[str]) -> None:
    """The host is the home of the runs with these folders, of each index, and of each space with files and its run."""
    for partition_id in connection.scalars(select(code_partitions.c.id)).all():
        settle(connection, of_index(partition_id), host)
    has_files = or_(exists().where(checkouts.c.space_id == spaces.c.id), spaces.c.folder.startswith(f"{DATA_FOLDER}/"))
    found = connection.execute(select(spaces.c.id, spaces.c.run_id).where(has_files)).all()
    for space_id, _ in found:
        settle(connection, of_space(space_id), host)
    for some in in_portions([*with_folders, *(run_id for _, run_id in found)]):
        for root_id in connection.scalars(select(runs.c.root_id).where(runs.c.id.in_(some)).distinct()).all():
            settle(connection, of_run(root_id), host)


def step_keys(connection: Connection, run_id: str) -> list[StepKey]:
    found = connection.execute(select(steps.c.step_id, steps.c.item).filter_by(run_id=run_id))
    return [rows.key_of(step_id, item) for step_id, item in found]
