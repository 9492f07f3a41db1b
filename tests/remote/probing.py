from agent_core.remote.links import Links


async def probe(service, settings):
    """Probe one service over a connection of its own, with no runtime."""
    links = Links(settings)
    try:
        return await links.probe(service)
    finally:
        await links.close()
