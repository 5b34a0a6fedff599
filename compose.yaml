# Write DOMAIN, and if you have them ANTHROPIC_API_KEY and SITE_URL, in .env beside this file. Then:
#   docker compose up -d --build --wait
name: cloneapp

x-service: &service
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # rotates

services:
  clone:
    <<: *service
    build: .
    env_file: .env
    environment:
      CLONE_PUBLIC_URL: https://${DOMAIN:?Write DOMAIN=clone.example.org in .env}
      # No port is published, so every request has come through Caddy.
      CLONE_TRUSTED_PROXIES: "1"
      PORT: "8000"
    volumes:
      - site:/data
    tmpfs:
      - /tmp
    # Open answers finish: deadline_seconds and a margin.
    stop_grace_period: 100s

  caddy:
    <<: *service
    image: caddy:2
    cap_add: [NET_BIND_SERVICE]
    environment:
      DOMAIN: ${DOMAIN}
    ports:
      - "80:80"
      - "443:443"
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    tmpfs:
      - /config
    stop_grace_period: 100s

volumes:
  site:
  certificates:
