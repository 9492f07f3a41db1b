# Put AGENTCORE_API_KEYS and a model's variables in .env, then run `docker compose up --build`.
services:
  assistant:
    build: .
    ports:
      - 127.0.0.1:8088:8088
    env_file:
      - path: .env
        required: false
    environment:
      AGENTCORE_API_KEYS: ${AGENTCORE_API_KEYS:?Set it to user:key pairs, in .env}
      AGENTCORE_STORE: ${AGENTCORE_STORE:-/home/session/store.db}
      # These four hold whatever .env says for running outside a container.
      AGENTCORE_HOST: 0.0.0.0
      AGENTCORE_PORT: "8088"
      AGENTCORE_ENCODER: /app/.agent-core/encoder
      AGENTCORE_CACHE: /app/.agent-core/cache
    # A model on this machine is at http://host.docker.internal:PORT.
    extra_hosts:
      - host.docker.internal:host-gateway
    volumes:
      - home:/home/session
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8088/readiness')"]
      start_period: 10s

volumes:
  home:
