# One image for every role: variables choose the specialists, the doors and the store.
# Azure Container Registry builds without BuildKit, so this file uses none of its syntax.

# The full image has git and a compiler, for dependencies that need them.
FROM python:3.11-bookworm AS build
RUN pip install --no-cache-dir uv==0.14.0
WORKDIR /app
COPY . .
ENV UV_PYTHON_DOWNLOADS=never UV_LINK_MODE=copy
RUN uv sync --python /usr/local/bin/python --no-default-groups --no-editable
RUN .venv/bin/python -m agent_core.deployment.image
RUN chmod -R a+rX /app

FROM python:3.11-slim-bookworm
# The base image comes without bytecode, and a read-only container would compile its library at every start.
RUN python -m compileall -q -x "site-packages|test|idlelib|lib2to3|tkinter|turtle|ensurepip" /usr/local/lib/python3.11
RUN useradd --uid 10001 --create-home --home-dir /home/session session
WORKDIR /app
COPY --from=build /app /app
ENV PATH=/app/.venv/bin:$PATH \
    HOME=/home/session \
    TMPDIR=/home/session \
    PYTHONUNBUFFERED=1 \
    AGENTCORE_HOST=0.0.0.0 \
    AGENTCORE_ENCODER=/app/.agent-core/encoder \
    AGENTCORE_CACHE=/app/.agent-core/cache
USER 10001
EXPOSE 8088
CMD ["agent-core", "serve"]
