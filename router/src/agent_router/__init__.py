"""Decides who answers: the matcher, and the modes that run specialists."""
