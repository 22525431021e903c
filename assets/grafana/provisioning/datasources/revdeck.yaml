apiVersion: 1
datasources:
  - name: revdeck
    uid: revdeck
    type: grafana-postgresql-datasource
    url: postgres:5432
    user: grafana
    jsonData:
      database: revdeck
      # Within the network of compose.yaml. For a server elsewhere, use verify-full.
      sslmode: disable
      postgresVersion: 1500
    secureJsonData:
      password: $READER_PASSWORD
