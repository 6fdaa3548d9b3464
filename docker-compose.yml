# Copy .env.example to .env and fill it in, then: docker compose up --detach --wait
name: prism

x-prism: &prism
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    PRISM_DATABASE_URL: postgresql://prism:${POSTGRES_PASSWORD:?see .env.example}@postgres/prism
    PRISM_REDIS_URL: redis://:${REDIS_PASSWORD:?see .env.example}@redis/0
    PRISM_NEO4J_URL: bolt://neo4j:${NEO4J_PASSWORD:?see .env.example}@neo4j:7687
    PRISM_ALLOWED_HOSTS: ${PRISM_ALLOWED_HOSTS:-localhost}
    PRISM_REQUIRE_TLS: "true"
    # A container's host name changes whenever it is made again.
    PRISM_MACHINE: compose
    TZ: ${TZ:-UTC}
  volumes:
    - home:/var/lib/prism
    - cache:/var/cache/prism
    - projects:/srv/projects

x-healthcheck: &healthcheck
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 1m

services:
  web:
    <<: *prism
    command: [prism, serve, web, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:${PRISM_PORT:-7747}:7747
    # Not on Neo4j: Prism works without it, and it catches up by itself.
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      <<: *healthcheck
      test:
        - CMD
        - python
        - -c
        - import httpx; httpx.get('http://127.0.0.1:7747/healthz', trust_env=False).raise_for_status()
      # The first start downloads the embedding model.
      start_period: 10m

  worker:
    <<: *prism
    command: [prism, serve, worker]
    # The web process applies the migrations.
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      <<: *healthcheck
      test:
        - CMD
        - python
        - -c
        - import os, redis; redis.Redis.from_url(os.environ['PRISM_REDIS_URL']).ping()

  postgres:
    image: pgvector/pgvector:0.8.1-pg18
    restart: unless-stopped
    # Statements and error details quote users' text, which `forget` could not erase from a log.
    command:
      - postgres
      - --shared_buffers=256MB
      - --random_page_cost=1.1
      - --jit=off
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    shm_size: 256mb
    environment:
      POSTGRES_USER: prism
      POSTGRES_DB: prism
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see .env.example}
      POSTGRES_INITDB_ARGS: >-
        --encoding=UTF8 --locale=C --locale-provider=builtin --builtin-locale=C.UTF-8
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      <<: *healthcheck
      # Over TCP, which the image opens only once the database is made.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=prism]

  # It keeps nothing on disk: every message can be rebuilt from PostgreSQL.
  redis:
    image: redis:8.2.1-alpine
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?see .env.example}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see .env.example}
    healthcheck:
      <<: *healthcheck
      test: [CMD, redis-cli, -e, ping]

  neo4j:
    image: neo4j:5.26.12-community
    restart: unless-stopped
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?see .env.example}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_server_memory_heap_max__size: 1G
    volumes:
      - neo4j:/data
    healthcheck:
      <<: *healthcheck
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:7474"]

volumes:
  home:
  cache:
  projects:
  postgres:
  neo4j:
