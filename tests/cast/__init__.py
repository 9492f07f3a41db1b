"""Two specialists and a model that plays them, for tests of the whole product."""
