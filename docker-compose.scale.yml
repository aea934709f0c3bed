# docker compose -f docker-compose.yml -f docker-compose.scale.yml up
# Several transmitters and receivers behind nginx, which takes over their published ports.

services:
  rx:
    ports: !reset []
    deploy:
      replicas: ${TOPOLINK_RECEIVERS:-2}

  tx:
    ports: !reset []
    deploy:
      replicas: ${TOPOLINK_TRANSMITTERS:-2}

  channel:
    command: serve --metrics 0.0.0.0:9100 channel --host 0.0.0.0 --receiver proxy:50053

  viewer:
    command: serve --metrics 0.0.0.0:9100 viewer --host 0.0.0.0 --transmitter proxy:50051 --receiver proxy:50053
    depends_on:
      proxy: { condition: service_healthy }

  proxy:
    image: ${TOPOLINK_PROXY_IMAGE:-nginx:1.31-alpine}
    entrypoint: [nginx, -e, stderr, -c, /etc/nginx/nginx.conf, -g, "daemon off;"]
    user: "101"
    restart: unless-stopped
    mem_limit: 256m
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/nginx.conf:ro
    ports:
      - 127.0.0.1:${TOPOLINK_TX_PORT:-50051}:50051
      - 127.0.0.1:${TOPOLINK_RX_PORT:-50053}:50053
    depends_on:
      rx: { condition: service_healthy }
      tx: { condition: service_healthy }
    healthcheck:
      test: [CMD, test, -s, /tmp/nginx.pid] # written once it listens
      interval: 2s
