-- Whoever can open a dashboard can send its data source any SQL, so Grafana may only read.
-- Run this with psql as the collector's role, before the first collect.
\getenv password READER_PASSWORD
CREATE ROLE grafana LOGIN PASSWORD :'password';
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO grafana;
