# docs/deploying.md has the steps. "npm run generate" writes the parts that are marked as generated.
name: retinue

x-confined: &confined
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-lasting: &lasting
  restart: unless-stopped
  logging: { driver: local }

x-after-keys: &after-keys
  keys: { condition: service_completed_successfully }

x-readiness: &readiness
  test: [CMD, node, -e, "fetch('http://127.0.0.1:9464/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
  interval: 10s
  timeout: 5s
  start_period: 5m

x-settings: &settings
  RETINUE_NATS_URL: nats://nats:4222
  RETINUE_PUBLIC_URL: &public-url ${RETINUE_PUBLIC_URL:-http://127.0.0.1:7420}

x-with-secret-keys: &with-secret-keys
  <<: *settings
  RETINUE_SECRET_KEYS_FILE: /run/keys/secret-keys

x-service: &service
  <<: [*confined, *lasting]
  image: retinue-server
  pull_policy: never
  # Compose reads an env_file before anything starts, and this one is made at the first start.
  entrypoint: [node, --env-file=/run/keys/service.env]
  environment: *settings
  env_file: [&own-settings { path: deploy/settings.env, required: false }]
  healthcheck: *readiness
  stop_grace_period: 30s
  depends_on:
    nats: &healthy { condition: service_healthy }
    postgres: *healthy
    redis: *healthy

x-daemon: &daemon
  <<: *confined
  profiles: [cloud]
  image: retinue-daemon
  pull_policy: never
  networks: [front]
  volumes: [daemon:/data]

x-daemon-settings: &daemon-settings
  RETINUE_SERVER_URL: http://gateway:7420
  RETINUE_ALLOW_INSECURE_HTTP: 'true'
  RETINUE_DAEMON_ID: &daemon-name ${RETINUE_DAEMON_ID:-compose}
  RETINUE_DAEMON_DEVICE_NAME: *daemon-name

services:
  # Runs at every start, and keeps the keys that it finds.
  keys:
    <<: *confined
    image: retinue-admin
    build: { context: ., dockerfile: deploy/Dockerfile, target: admin }
    pull_policy: build
    command: [retinue, admin, keys, /keys]
    network_mode: none
    volumes: &all-keys
      - keys:/keys
      # Generated: mounts
      - access-keys:/keys/sets/access
      - agent-config-keys:/keys/sets/agent-config
      - mcp-registry-keys:/keys/sets/mcp-registry
      - run-scheduler-keys:/keys/sets/run-scheduler
      - collab-keys:/keys/sets/collab
      - repos-keys:/keys/sets/repos
      - notifier-keys:/keys/sets/notifier
      - audit-keys:/keys/sets/audit
      - gateway-keys:/keys/sets/gateway
      # End of mounts
      - nats-keys:/keys/sets/nats
      - postgres-keys:/keys/sets/postgres
      - redis-keys:/keys/sets/redis

  # docker compose run --rm admin sign-in-link --email you@example.com
  admin:
    <<: *confined
    image: retinue-admin
    pull_policy: never
    profiles: [admin]
    entrypoint: [node, --env-file=/keys/keys.env, --env-file=/keys/admin.env, dist/cli.js, admin]
    command: [--help]
    environment: { <<: *settings, RETINUE_SERVER_URL: *public-url, RETINUE_SECRET_KEYS_FILE: /keys/secret-keys }
    networks: [bus, stores]
    volumes: *all-keys

  postgres:
    <<: [*confined, *lasting]
    image: postgres:15-bookworm
    user: postgres
    environment:
      POSTGRES_DB: retinue
      POSTGRES_PASSWORD_FILE: /docker-entrypoint-initdb.d/password
    # The image runs this set's roles.sql when it creates the database. Without nocopy, an engine would give the volume
    # to root, as the image's directory is, before the keys are written.
    volumes: ['postgres-keys:/docker-entrypoint-initdb.d:ro,nocopy', postgres:/var/lib/postgresql/data]
    tmpfs: [/tmp, '/var/run/postgresql:mode=1777']
    shm_size: 256mb
    # Over TCP, which is closed until the roles exist.
    healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres], interval: 5s, start_period: 2m }
    stop_grace_period: 1m
    networks: [stores]
    depends_on: *after-keys

  redis:
    <<: [*confined, *lasting]
    image: redis:7-bookworm
    user: redis
    command: [redis-server, /run/keys/redis.conf]
    volumes: ['redis-keys:/run/keys:ro,nocopy']
    # Being asked for the password shows that it serves.
    healthcheck: { test: [CMD-SHELL, redis-cli ping | grep -q NOAUTH], interval: 5s }
    networks: [stores]
    depends_on: *after-keys

  nats:
    <<: [*confined, *lasting]
    image: nats:2.14-alpine
    command: [nats-server, --config, /run/keys/server.conf]
    volumes: ['nats-keys:/run/keys:ro,nocopy', nats:/data]
    healthcheck:
      { test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8222/healthz'], interval: 5s, start_period: 2m }
    networks: [bus]
    depends_on: *after-keys

  # Generated: services
  access:
    <<: *service
    command: [dist/access.js]
    env_file: [*own-settings, { path: deploy/sign-in.env, required: false }]
    volumes: ['access-keys:/run/keys:ro,nocopy']
    networks: [bus, stores, outside]

  agent-config:
    <<: *service
    command: [dist/agent-config.js]
    environment: *with-secret-keys
    volumes: ['agent-config-keys:/run/keys:ro,nocopy']
    networks: [bus, stores, outside]

  mcp-registry:
    <<: *service
    command: [dist/mcp-registry.js]
    environment: *with-secret-keys
    volumes: ['mcp-registry-keys:/run/keys:ro,nocopy']
    networks: [bus, stores, outside]

  run-scheduler:
    <<: *service
    command: [dist/run-scheduler.js]
    environment: *with-secret-keys
    volumes: ['run-scheduler-keys:/run/keys:ro,nocopy']
    networks: [bus, stores]

  collab:
    <<: *service
    command: [dist/collab.js]
    volumes: ['collab-keys:/run/keys:ro,nocopy']
    networks: [bus, stores]

  repos:
    <<: *service
    command: [dist/repos.js]
    volumes: ['repos-keys:/run/keys:ro,nocopy']
    networks: [bus, stores]

  notifier:
    <<: *service
    command: [dist/notifier.js]
    environment: *with-secret-keys
    volumes: ['notifier-keys:/run/keys:ro,nocopy']
    networks: [bus, stores, outside]

  audit:
    <<: *service
    command: [dist/audit.js]
    volumes: ['audit-keys:/run/keys:ro,nocopy']
    networks: [bus, stores]

  # End of services

  gateway:
    <<: *service
    build: { context: ., dockerfile: deploy/Dockerfile, target: server }
    pull_policy: build
    command: [dist/gateway.js]
    environment: { <<: *settings, RETINUE_NATS_WEBSOCKET_URL: 'ws://nats:4223' }
    volumes: ['gateway-keys:/run/keys:ro,nocopy']
    networks: [bus, front]
    # On loopback, for a TLS proxy on this host.
    ports: ['127.0.0.1:7420:7420', '127.0.0.1:7421:7421']
    depends_on:
      access: *healthy
      run-scheduler: *healthy

  # The only container with the join token. It has ended before any tool starts.
  enrol:
    <<: *daemon
    build: { context: ., dockerfile: deploy/Dockerfile, target: daemon }
    pull_policy: build
    command: [retinue, daemon, enrol]
    environment: { <<: *daemon-settings, RETINUE_JOIN_TOKEN: '${RETINUE_JOIN_TOKEN:-}' }
    depends_on:
      gateway: *healthy

  daemon:
    <<: [*daemon, *lasting]
    init: true
    environment:
      <<: *daemon-settings
      RETINUE_DAEMON_MAX_CONCURRENT_TASKS: ${RETINUE_DAEMON_MAX_CONCURRENT_TASKS:-4}
      RETINUE_DAEMON_DRAIN_ON_SIGTERM: 'true'
    env_file: [{ path: deploy/tools.env, required: false }]
    tmpfs: ['/tmp:exec,mode=1777']
    # bubblewrap makes namespaces, mounts, and a /proc of its own for each run. The engine's defaults forbid one each.
    security_opt: [no-new-privileges:true, seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    # With it a run's programs reach the internet by any protocol, and not only through the daemon's proxy.
    devices: ['/dev/net/tun:/dev/net/tun']
    healthcheck: *readiness
    # The drain, and 30 s to report.
    stop_grace_period: 10m30s
    depends_on:
      enrol: { condition: service_completed_successfully }

networks:
  bus: { internal: true }
  stores: { internal: true }
  front:
  outside:

volumes:
  keys:
  # Generated: volumes
  access-keys:
  agent-config-keys:
  mcp-registry-keys:
  run-scheduler-keys:
  collab-keys:
  repos-keys:
  notifier-keys:
  audit-keys:
  gateway-keys:
  # End of volumes
  nats-keys:
  postgres-keys:
  redis-keys:
  postgres:
  nats:
  daemon:
