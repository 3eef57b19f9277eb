# Put POSTGRES_PASSWORD=... and any of Arena's settings into a file named .env, then run: docker compose up
services:
  arena:
    build: .
    env_file: .env
    environment:
      DATABASE_URL: postgresql://arena@postgres/arena
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      ARENA_PUBLIC_URL: ${ARENA_PUBLIC_URL:-http://localhost:8000}
      # A proxy on the host or in a container comes from one of Docker's networks. Nothing else reaches the port.
      ARENA_TRUSTED_PROXIES: ${ARENA_TRUSTED_PROXIES:-172.16.0.0/12,192.168.0.0/16}
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      postgres:
        condition: service_healthy
    stop_grace_period: 35s  # Requests get 25 to finish.
    init: true
    restart: unless-stopped

  postgres:
    image: postgres:17
    # By default the log quotes failed statements and the rows in them, which are private.
    command: postgres -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: arena
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - data:/var/lib/postgresql/data
    shm_size: 256mb
    healthcheck:
      # Over TCP, since the image first runs a temporary server that listens on its socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=arena]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  data:
