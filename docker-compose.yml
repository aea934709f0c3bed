# `docker compose up`, then open http://127.0.0.1:8000. Settings and overrides: docs/deployment.md.
name: topolink

x-service: &service
  image: ${TOPOLINK_IMAGE:-topolink}
  pull_policy: never # rx builds it
  init: true
  restart: unless-stopped
  stop_grace_period: 25s # transfers under way get 20 s to finish
  mem_limit: ${TOPOLINK_MEMORY:-4g}
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment: &environment
    TOPOLINK_TOKEN: ${TOPOLINK_TOKEN:-}
    TOPOLINK_VIEWER_HOSTS: ${TOPOLINK_VIEWER_HOSTS:-}
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: "3" }

x-with-model: &with-model
  <<: *service
  environment:
    <<: *environment
    TOPOLINK_MODEL: ${TOPOLINK_MODEL:+/model}
  volumes:
    - ${TOPOLINK_MODEL:-no-model}:/model:ro

x-health: &health
  interval: 2s
  timeout: 10s
  start_period: 2m

services:
  rx:
    <<: *with-model
    build: .
    command: serve --metrics 0.0.0.0:9100 rx --host 0.0.0.0
    ports: ["127.0.0.1:${TOPOLINK_RX_PORT:-50053}:50053"]
    healthcheck:
      <<: *health
      test: [CMD, topolink-probe, "50053"]

  channel:
    <<: *service
    command: serve --metrics 0.0.0.0:9100 channel --host 0.0.0.0 --receiver rx:50053
    depends_on: [rx]
    healthcheck:
      <<: *health
      test: [CMD, topolink-probe, "50052"]

  tx:
    <<: *with-model
    command: >-
      serve --metrics 0.0.0.0:9100 tx --host 0.0.0.0
      --channel channel:50052 --receiver :${TOPOLINK_RX_PORT:-50053}
    ports: ["127.0.0.1:${TOPOLINK_TX_PORT:-50051}:50051"]
    depends_on: [channel]
    healthcheck:
      <<: *health
      test: [CMD, topolink-probe, "50051"]

  viewer:
    <<: *service
    command: serve --metrics 0.0.0.0:9100 viewer --host 0.0.0.0 --transmitter tx:50051 --receiver rx:50053
    ports: ["127.0.0.1:${TOPOLINK_VIEWER_PORT:-8000}:8000"]
    depends_on:
      rx: { condition: service_healthy }
      channel: { condition: service_healthy }
      tx: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, topolink-probe, "http://127.0.0.1:8000/api/health"]

volumes:
  no-model: # stays empty: without TOPOLINK_MODEL the services use the model in the image
