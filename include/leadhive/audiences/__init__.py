"""Audiences: the users or leads that a filter on tags and grades selects."""
