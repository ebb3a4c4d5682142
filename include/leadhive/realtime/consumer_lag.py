"""Waits until each stage has caught up, so that a stopped one is never taken for a quiet day."""

import time
from collections.abc import Callable
from functools import partial

from leadhive.errors import TransientError
from leadhive.realtime import topics
from leadhive.realtime.pipeline import Pipeline
from leadhive.realtime.store import Offsets, Store

# Without any progress. Several checkpoints fit into it.
PATIENCE_SECONDS = 120


def wait_for_job(pipeline: Pipeline) -> None:
    """Flink commits its offsets after a checkpoint, by when its output for them is in Kafka."""
    for stream in pipeline.streams:
        with topics.reader(pipeline, stream.topic, pipeline.job_group(stream)) as reader:
            advice = f"The Flink job is not reading {stream.topic}. Check that it runs and takes checkpoints."
            _wait(reader, reader.committed, advice)


def wait_for_writer(pipeline: Pipeline, store: Store) -> Callable[[], None]:
    """Returns a check that raises if Redis has lost anything since."""
    with topics.reader(pipeline, pipeline.values_topic, f"{pipeline.prefix}.writer") as reader:
        _wait(reader, store.offsets, "Redis is behind the job. Check that `leadhive realtime write` runs.")
    return partial(_refuse_setback, store, store.offsets())


def _wait(reader: topics.Reader, reached: Callable[[], Offsets], advice: str) -> None:
    ends, offsets, moved_at = reader.ends(), reached(), time.monotonic()
    # Asked by reading, since a sender's transaction markers take up offsets that nobody ever reaches.
    while next(reader.between(offsets, {at: end for at, end in ends.items() if offsets.get(at, 0) < end}), None):
        earlier = offsets
        while (offsets := reached()) == earlier:
            if time.monotonic() - moved_at > PATIENCE_SECONDS:
                raise TransientError(advice)
            time.sleep(0.3)
        moved_at = time.monotonic()


def _refuse_setback(store: Store, earlier: Offsets) -> None:
    now = store.offsets()
    if any(now.get(partition, 0) < offset for partition, offset in earlier.items()):
        raise TransientError("Redis lost keys while they were being copied.")
