"""A gateway and its remote architecture specialist."""
