"""The user profile, which joins the base tags with those from models and streams."""
