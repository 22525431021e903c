# PostgreSQL for `revdeck collect --database`, and Grafana with the three dashboards.
# Both listen on this machine only. See docs/statistics.md.
name: revdeck

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: revdeck
      POSTGRES_PASSWORD: ${COLLECTOR_PASSWORD:?choose a password for the collector}
      READER_PASSWORD: ${READER_PASSWORD:?choose a password for Grafana to read with}
    ports: ["127.0.0.1:5432:5432"]
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./reader.sql:/docker-entrypoint-initdb.d/reader.sql:ro

  grafana:
    image: grafana/grafana:11.6.0
    restart: unless-stopped
    depends_on: [postgres]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${ADMIN_PASSWORD:?choose a password for the admin of Grafana}
      READER_PASSWORD: ${READER_PASSWORD:?}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - ./provisioning:/etc/grafana/provisioning:ro
      - ./dashboards:/etc/grafana/revdeck:ro

volumes:
  postgres:
  grafana:
