# Needs POSTGRES_PASSWORD and REDIS_PASSWORD in a .env file. See docs/deployment.md.
name: hdrboard

x-hdrboard: &hdrboard
  build: .
  init: true
  restart: unless-stopped
  volumes: ["data:/data"]
  env_file: [{path: hdrboard.env, required: false}]
  environment: &environment
    HDRBOARD_DATA: /data
    HDRBOARD_DATABASE_URL: postgresql://hdrboard:${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}@postgres:5432/hdrboard
    HDRBOARD_REDIS_URL: redis://:${REDIS_PASSWORD:?make one with openssl rand -hex 24}@redis:6379/0
    HDRBOARD_LOG_FORMAT: json
  depends_on:
    migrate: {condition: service_completed_successfully}
  stop_grace_period: 30s

services:
  migrate:
    <<: *hdrboard
    command: [hdrboard, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  web:
    <<: *hdrboard
    command: [hdrboard, serve, --no-worker, --host, 0.0.0.0, --port, "8000"]
    # Only this machine, and so the reverse proxy, can reach it. Docker forwards from a private address.
    ports: ["127.0.0.1:${PORT:-8000}:8000"]
    environment:
      <<: *environment
      FORWARDED_ALLOW_IPS: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *hdrboard
    command: [hdrboard, worker, --queues, cpu]
    healthcheck: &worker-is-alive
      test: [CMD-SHELL, 'find "/data/workers/$$(uname -n)" -mmin -1 | grep -q .']
      interval: 10s
      start_period: 30s

  gpu-worker:
    <<: *hdrboard
    profiles: [gpu]
    build: {context: ., args: {EXTRAS: "postgres,baselines"}}
    command: [hdrboard, worker, --queues, gpu]
    healthcheck: *worker-is-alive
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: hdrboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that the image starts to initialize itself listens on none.
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, hdrboard]
      interval: 5s

  redis:
    image: redis:7.2
    restart: unless-stopped
    # It holds only wake-up calls and rate counts, so nothing is saved.
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      test: [CMD-SHELL, redis-cli -p 6379 ping | grep -q PONG]
      interval: 5s

volumes:
  data:
  postgres:
