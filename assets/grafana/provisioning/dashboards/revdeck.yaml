apiVersion: 1
providers:
  - name: revdeck
    folder: revdeck
    type: file
    options:
      path: /etc/grafana/revdeck
