# Put POSTGRES_PASSWORD=... into a file named .env, then run: docker compose up
services:
  arena:
    build: .
    environment:
      DATABASE_URL: postgresql://arena@postgres/arena
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      ARENA_PUBLIC_URL: ${ARENA_PUBLIC_URL:-http://localhost:8000}
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      postgres:
        condition: service_healthy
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
