# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up
# Needs an NVIDIA driver and the NVIDIA Container Toolkit.

x-image: &image
  image: ${TOPOLINK_IMAGE:-topolink}-gpu

x-gpu: &gpu
  <<: *image
  environment:
    TOPOLINK_DEVICE: cuda # stop with an error rather than run on the CPU
  deploy:
    resources:
      reservations:
        devices:
          - { driver: nvidia, count: 1, capabilities: [gpu] }

services:
  rx:
    <<: *gpu
    build:
      args: { GPU: "1" }
  tx: *gpu
  channel: *image
  viewer: *image
