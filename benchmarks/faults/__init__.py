"""Drives two servers through crashes, lost replies, resends and races, and checks the promises from outside."""
