"""The steps that the readers of all services share."""
