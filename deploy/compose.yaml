# PostgreSQL, Temporal, the server and two workers on one machine:
#   POSTGRES_PASSWORD=... docker compose --file deploy/compose.yaml up --build
# The server's log has the link to the web page. The password goes into a URL, so keep to letters and digits.
name: stepwell

x-stepwell: &stepwell
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  # A step that is not idempotent may finish in this time.
  stop_grace_period: 10m
  environment:
    STEPWELL_DATABASE_URL: postgresql://stepwell:${POSTGRES_PASSWORD:?choose a password}@postgres/stepwell
  depends_on:
    postgres: {condition: service_healthy}
    temporal: {condition: service_healthy}

services:
  server:
    <<: *stepwell
    command: [serve, --host, 0.0.0.0]
    ports: ["127.0.0.1:8420:8420"]
    volumes: ["./stepwell.yaml:/workspace/stepwell.yaml:ro", "server:/workspace/.stepwell"]

  # Each worker is a host, whose name and files are in its volume.
  worker-1:
    <<: *stepwell
    volumes: ["./stepwell.yaml:/workspace/stepwell.yaml:ro", "worker-1:/workspace/.stepwell"]

  worker-2:
    <<: *stepwell
    volumes: ["./stepwell.yaml:/workspace/stepwell.yaml:ro", "worker-2:/workspace/.stepwell"]

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: stepwell
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=stepwell]
      interval: 2s
      retries: 30

  # Temporal's development server, which is for trying this out. Use a real one for real work.
  temporal:
    image: temporalio/temporal:1.7.0
    restart: unless-stopped
    user: root
    command: [server, start-dev, --headless, --ip=0.0.0.0, --db-filename=/data/temporal.db]
    volumes: ["temporal:/data"]
    healthcheck:
      test: [CMD, temporal, operator, namespace, describe, --namespace=default]
      interval: 2s
      retries: 30

volumes: {server: {}, worker-1: {}, worker-2: {}, postgres: {}, temporal: {}}
