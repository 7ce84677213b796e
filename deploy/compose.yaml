# PITWALL_TOKEN=… MQTT_PASSWORD=… docker compose --file deploy/compose.yaml up --build
# Then open http://HOST:7015/#token=… and publish to HOST:1883 as the user pitwall.
name: pitwall

x-relay: &relay
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    MQTT_HOST: mosquitto
    MQTT_USER: pitwall
    MQTT_PASSWORD: ${MQTT_PASSWORD:?set a password for the broker}
    # The max_queued_messages in mosquitto.conf.
    MQTT_QUEUE_SIZE: 1000000
    # Replicas must share one token, so it cannot be generated.
    PITWALL_TOKEN: ${PITWALL_TOKEN:?set a token for the dashboard}
  depends_on: [mosquitto]
  restart: unless-stopped

services:
  mosquitto:
    image: eclipse-mosquitto:2
    environment:
      MQTT_PASSWORD: ${MQTT_PASSWORD:?set a password for the broker}
    command:
      - sh
      - -ec
      - |
        rm -f /mosquitto/data/passwords
        mosquitto_passwd -b -c /mosquitto/data/passwords pitwall "$$MQTT_PASSWORD"
        chown mosquitto /mosquitto/data/passwords
        exec mosquitto -c /mosquitto/config/mosquitto.conf
    volumes: ["./mosquitto.conf:/mosquitto/config/mosquitto.conf:ro"]
    ports: ["1883:1883"]
    restart: unless-stopped

  # Each replica records the whole stream, and needs a volume of its own.
  relay-a:
    <<: *relay
    volumes: ["relay-a-state:/state"]
  relay-b:
    <<: *relay
    volumes: ["relay-b-state:/state"]

  nginx:
    image: nginx:stable-alpine
    volumes: ["./nginx.conf:/etc/nginx/nginx.conf:ro"]
    ports: ["7015:8080"]
    # nginx cannot raise worker_rlimit_nofile above the container's hard limit.
    ulimits: { nofile: 16384 }
    # nginx resolves the relays' addresses at startup, so it must restart when their containers are recreated.
    depends_on:
      relay-a: { condition: service_started, restart: true }
      relay-b: { condition: service_started, restart: true }
    restart: unless-stopped

volumes:
  relay-a-state:
  relay-b-state:
