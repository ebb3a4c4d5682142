"""Tags that are kept up to date in Redis as events arrive, and synced to Hive."""

from leadhive.realtime.lookup import live_tags

__all__ = ["live_tags"]
