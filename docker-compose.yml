# Copy .env.example to .env and fill it in, then: docker compose up --detach --wait
name: prism

x-backups: &backups ${PRISM_BACKUP_PARENT:-.}/prism-backups:/var/backups/prism

x-confined: &confined
  build: .
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-prism: &prism
  <<: *confined
  init: true
  restart: unless-stopped
  # For Prism alone: the stores have no use for each other's passwords.
  env_file:
    - {path: .env, required: false}
  # These win over .env.
  environment:
    PRISM_DATABASE_URL: postgresql://prism:${POSTGRES_PASSWORD:?see .env.example}@postgres/prism
    PRISM_REDIS_URL: redis://:${REDIS_PASSWORD:?see .env.example}@redis/0
    PRISM_NEO4J_URL: bolt://neo4j:${NEO4J_PASSWORD:?see .env.example}@neo4j:7687
    PRISM_ALLOWED_HOSTS: ${PRISM_ALLOWED_HOSTS:-localhost}
    PRISM_REQUIRE_TLS: "true"
    # A container's host name changes whenever it is made again.
    PRISM_MACHINE: compose
    TZ: ${TZ:-UTC}
    # A path of the host's would lie outside every volume, and lose what is written there.
    PRISM_HOME: /var/lib/prism
    PRISM_CACHE: /var/cache/prism
    PRISM_BACKUP_DIR: /var/backups/prism
    PROJECT_ROOT: /srv/projects
    SSL_CERT_FILE: /etc/ssl/certs/ca-certificates.crt
    # A client's login.
    PRISM_URL: ""
    PRISM_TOKEN: ""
  volumes:
    - home:/var/lib/prism
    - cache:/var/cache/prism
    - projects:/srv/projects
    - ssh:/home/prism/.ssh
    # A folder of the host's, since `down --volumes` would delete a volume along with the database.
    - *backups

x-healthcheck: &healthcheck
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 1m

services:
  # Docker makes a missing folder as root, and Prism could not write in it. This runs once and ends.
  backup-folder:
    <<: *confined
    user: root
    cap_add: [CHOWN]
    network_mode: none
    command: [chown, "prism:prism", /var/backups/prism]
    volumes:
      - *backups

  web:
    <<: *prism
    command: [prism, serve, web, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:${PRISM_PORT:-7747}:7747
    # Not on Neo4j: Prism works without it, and it catches up by itself.
    depends_on:
      backup-folder: {condition: service_completed_successfully}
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
      test: [CMD, prism, serve, check-worker]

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
    image: redis:8.8.2-alpine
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
  ssh:
  postgres:
  neo4j:
