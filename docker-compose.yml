# A shared installation. docs/operations.md has the steps; it needs two passwords of your own in .env.
name: ringtrace

x-environment: &environment
  DATABASE_URL: postgres://ringtrace@postgres:5432/ringtrace
  PGPASSWORD: ${POSTGRES_PASSWORD:?put a new password in .env}
  REDIS_URL: redis://:${REDIS_PASSWORD:?put a new password of letters and digits in .env}@redis:6379/0

x-ringtrace: &ringtrace
  image: ringtrace:local
  pull_policy: never
  env_file: [{ path: .env, required: false }] # any other setting, such as RINGTRACE_URL
  environment: *environment
  volumes: [home:/data, cache:/cache]
  networks: [default, storage]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  restart: unless-stopped
  init: true
  stop_grace_period: 20s
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  shm_size: 1gb

x-checks: &checks
  interval: 10s
  timeout: 10s
  retries: 3
  start_period: 5m

x-alive: &alive
  <<: *checks
  test: [CMD-SHELL, find alive -mmin -1 | grep -q alive]

services:
  web:
    <<: *ringtrace
    build: .
    command: ringtrace web --host 0.0.0.0 --port 8000
    ports: ["${WEB_ADDRESS:-127.0.0.1:8000}:8000"]
    healthcheck:
      <<: *checks
      test:
        - CMD
        - python
        - -c
        - |
          from http.client import HTTPConnection
          web = HTTPConnection("127.0.0.1", 8000)
          web.request("GET", "/healthz")
          raise SystemExit(web.getresponse().status != 200)

  worker:
    <<: *ringtrace
    # With COMPOSE_PROFILES=gpu in .env, it leaves training to the GPU worker.
    command: ringtrace worker --alive-file alive ${COMPOSE_PROFILES:+--queue default}
    healthcheck: *alive

  beat:
    <<: *ringtrace
    command: ringtrace beat --alive-file alive
    healthcheck: *alive

  gpu-worker:
    <<: *ringtrace
    profiles: [gpu]
    image: ringtrace:local-cuda
    build: { context: ., args: { TORCH_INDEX: https://pypi.org/simple } }
    command: ringtrace worker --alive-file alive --queue gpu
    healthcheck: *alive
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]

  postgres:
    image: postgres:15-bookworm
    environment:
      POSTGRES_USER: ringtrace
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a new password in .env}
    # A web process has up to ten connections, and a worker two for each running job.
    command: postgres -c max_connections=200 -c shared_buffers=512MB -c max_wal_size=4GB
    volumes: [database:/var/lib/postgresql/data]
    networks: [storage]
    restart: unless-stopped
    shm_size: 256mb
    healthcheck:
      <<: *checks
      # Over TCP, since the image's first start runs a server that listens on its socket alone.
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, ringtrace]

  redis:
    image: redis:7.2-bookworm
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put a new password of letters and digits in .env}
    # It holds nothing that can't be rebuilt, so it keeps no file. When it is full, cached embeddings give way.
    command:
      - redis-server
      - --port
      - "6379"
      - --requirepass
      - ${REDIS_PASSWORD:?put a new password of letters and digits in .env}
      - --save
      - ""
      - --maxmemory
      - 1gb
      - --maxmemory-policy
      - volatile-lru
    networks: [storage]
    restart: unless-stopped
    healthcheck:
      <<: *checks
      test: [CMD-SHELL, redis-cli -p 6379 ping | grep -q PONG]

networks:
  storage: { internal: true }

volumes:
  database:
  home: # keys, models and uploads
  cache: # compiled code, which is rebuilt
